"""The long-running processes: the web server, the worker, or both in one."""

import logging
import os
import signal
import sys
import threading
from urllib.parse import urlsplit
from wsgiref.types import WSGIApplication

from waitress.server import create_server

from approvals_ui.a2a.methods import MAX_WAITS
from approvals_ui.app import create_app
from approvals_ui.pages.live import MAX_STREAMS
from approvals_ui.site import Site, following
from approvals_ui.uploading import MAX_FORM_BYTES
from assistant.accounts.account import Account
from assistant.accounts.naming import MAIN
from assistant.errors import Refusal
from countersign.accounts import why_away
from countersign.connecting.parts import CALENDAR, CONTACTS, LOGINS, MAILBOX, MODEL, SENDING
from countersign.connecting.setup import Setup
from countersign.links import announce_address, sign_in_link
from countersign.logs import set_up_logging
from countersign.reloading import Reloader
from countersign.settings import Settings, variable
from countersign.sources import read_sources
from countersign.wiring import Countersign, broker_url
from worker.celery_app import CeleryWakeups, create_celery
from worker.process import run_worker

WEB_THREADS = 16
# A browser keeps up to six open, so waitress's 100 would not do for twenty browsers.
WEB_CONNECTIONS = 400


def run(*, listen: tuple[str, int] | None, concurrency: int | None) -> None:
    """Serve pages at `listen` and work with `concurrency`, until SIGTERM or Ctrl-C."""
    set_up_logging()
    stop = _stop_on_signal()
    sources = read_sources()
    settings = sources.checked()
    wakeups = CeleryWakeups(create_celery(broker_url(settings)))
    # Nobody would read the embedded broker of a process that has no worker.
    wake = wakeups if concurrency or settings.broker_url else None
    reloader = Reloader(sources, wake, works=bool(concurrency))
    app = reloader.current().app
    lines = [*sources.ignored(), *app.team.notes, *_describe(app)]
    if listen:
        address = _start_web(reloader, *listen)
        lines.append(f"Sign in: {sign_in_link(settings, app.access, address)}")

    def announce() -> None:
        print("Countersign is running.", *lines, sep="\n  ", flush=True)

    status = 0
    if concurrency:
        try:
            run_worker(reloader.equipment, wakeups, concurrency, stop, announce)
        except Refusal as refusal:
            print(refusal, file=sys.stderr, flush=True)
            status = 1
    else:
        announce()
        stop.wait()
    # A normal exit would wait for every model call, whose result can no longer be saved.
    logging.shutdown()
    os._exit(status)


def web_app(reloader: Reloader, host: str) -> WSGIApplication:
    public = urlsplit(reloader.current().app.settings.public_url or "")
    host_names = frozenset({"localhost", host.lower(), public.hostname or "localhost"})
    setup = Setup()  # one for all, since it holds a typed key and a sign-in at Google

    def latest() -> Site:
        running = reloader.current()
        return Site(
            service=running.app.service,
            access=running.app.access,
            model=running.app.settings.model,
            host_names=host_names,
            setup=setup,
            https=public.scheme == "https",
            public_url=public.geturl() or None,
            fault=running.fault,
            awaiting_start=running.awaiting_start,
        )

    return following(create_app(latest()), latest)


def _start_web(reloader: Reloader, host: str, port: int) -> str:
    """Returns the address at which it listens."""
    settings = reloader.current().app.settings
    public = urlsplit(settings.public_url or "")
    try:
        server = create_server(
            web_app(reloader, host),
            host=host,
            port=port,
            threads=WEB_THREADS + MAX_STREAMS + MAX_WAITS,
            connection_limit=WEB_CONNECTIONS,
            channel_request_lookahead=1,  # so that a stream learns at once that its tab has closed
            url_scheme=public.scheme or "http",
            url_prefix=public.path.rstrip("/"),
            # The highest of the app's own limits, so that most refusals come with its explanation.
            max_request_body_size=MAX_FORM_BYTES,
            asyncore_use_poll=True,
        )
    except (OSError, ValueError) as error:
        raise Refusal(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host."
        ) from None
    threading.Thread(target=server.run, name="web", daemon=True).start()
    return announce_address(settings, host, int(getattr(server, "effective_port", port)))


def _describe(app: Countersign) -> list[str]:
    settings, accounts = app.settings, app.service.accounts
    model = MODEL.describe(settings)
    if not settings.model:
        model += ". Run `countersign setup` to connect one."
        for key in (secret for secret in LOGINS if secret in MODEL.fields):
            if getattr(settings, key):
                model += f" {variable(key)} is set, but is not used until then."
    data = str(settings.home)
    if settings.database_url:
        database = app.service.ledger.backend.name
        data = f"the database {database}, and {data}"
    return [
        f"Model: {model}",
        *(line for account in accounts.each for line in _describe_account(settings, account)),
        f"Time zone: {accounts.owner.zone.key}",
        f"Data: {data}",
    ]


def _describe_account(settings: Settings, account: Account) -> list[str]:
    settings = settings.of_account(account.name)
    if fault := why_away(settings):
        return [f"Account {account.name}: away. {fault}"]
    setup = "countersign setup" + ("" if account.name == MAIN else f" --account {account.name}")
    mail = f"{'kept locally and ' * (account.name == MAIN)}not delivered. Run `{setup}` to send."
    if SENDING.connected(settings):
        mail = f"sent as {account.owner.email} through {SENDING.host(settings)}"
    lines = [f"Mail: {mail}"]
    lines += [f"{it.title}: {it.describe(settings)}" for it in (MAILBOX, CALENDAR, CONTACTS)]
    if settings.accounts:
        return [f"Account {account.name}:", *(f"  {line}" for line in lines)]
    return lines


def _stop_on_signal() -> threading.Event:
    stop = threading.Event()

    def handle(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
        stop.set()

    signal.signal(signal.SIGINT, handle)
    signal.signal(signal.SIGTERM, handle)
    return stop
