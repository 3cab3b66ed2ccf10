"""The long-running processes (the web server, the worker, or both in one) and their restart."""

import logging
import os
import signal
import socket
import sys
import threading
from typing import Any, NoReturn
from urllib.parse import urlsplit

from waitress.server import create_server

from approvals_ui.app import MAX_BODY_BYTES, create_app
from approvals_ui.pages.live import MAX_STREAMS
from approvals_ui.site import Site
from assistant.errors import Refusal
from countersign.accounts import build_accounts
from countersign.connecting.parts import CALENDAR, CONTACTS, LOGINS, MAILBOX, MODEL
from countersign.connecting.setup import Setup
from countersign.links import remember_address, sign_in_link
from countersign.logs import set_up_logging
from countersign.models import model_key
from countersign.settings import Settings, variable
from countersign.sources import load_settings
from countersign.wiring import Countersign, broker_url, wire
from worker.celery_app import CeleryWakeups, create_celery
from worker.process import run_worker

WEB_THREADS = 16
# A browser keeps up to six open, so waitress's 100 would not do for twenty browsers.
WEB_CONNECTIONS = 400
_SOCKETS = "_COUNTERSIGN_SOCKETS"


class Process:
    """Notices that the saved settings are no longer the running ones, and starts over."""

    def __init__(self, settings: Settings, stop: threading.Event, *, can_restart: bool) -> None:
        self._settings, self._stop = settings, stop
        self.can_restart = can_restart
        self.restarting = False

    def outdated(self) -> list[str]:
        saved, _ = load_settings()
        build_accounts(saved)
        model_key(saved)
        running = dict(self._settings)
        return [variable(name) for name, value in saved if value != running[name]]

    def restart(self) -> None:
        if not self._stop.is_set():
            self.restarting = True
            self._stop.set()


def run(*, listen: tuple[str, int] | None, concurrency: int | None) -> None:
    """Serve pages at `listen` and work with `concurrency`, until SIGTERM or Ctrl-C."""
    set_up_logging()
    stop, signalled = _stop_on_signal()
    settings, notes = load_settings()
    # Other processes would go on with the old settings, so only `serve` restarts by itself.
    process = Process(settings, stop, can_restart=bool(listen and concurrency))
    wakeups = CeleryWakeups(create_celery(broker_url(settings)))
    # Nobody would read the embedded broker of a process that has no worker.
    app = wire(settings, wakeups if concurrency or settings.broker_url else None)
    runner = app.runner() if concurrency else None
    ask = app.ask_model() if concurrency else None
    lines = [*notes, *app.team.notes, *_describe(app)]
    listening = _start_web(app, process, *listen) if listen else []
    if listen:
        lines.append(f"Sign in: {sign_in_link(settings, app.access)}")

    def announce() -> None:
        print("Countersign is running.", *lines, sep="\n  ", flush=True)

    status = 0
    if runner and concurrency:
        try:
            run_worker(app.service, runner, wakeups, concurrency, stop, announce, ask)
        except Refusal as refusal:
            print(refusal, file=sys.stderr, flush=True)
            status = 1
    else:
        announce()
        stop.wait()
    # A normal exit would wait for every model call, whose result can no longer be saved.
    logging.shutdown()
    if process.restarting and not signalled.is_set():
        _start_over(listening)
    os._exit(status)


def _start_web(app: Countersign, process: Process, host: str, port: int) -> list[socket.socket]:
    public = urlsplit(app.settings.public_url or "")
    site = Site(
        service=app.service,
        access=app.access,
        model=app.settings.model,
        host_names=frozenset({"localhost", host.lower(), public.hostname or "localhost"}),
        setup=Setup(),
        process=process,
        https=public.scheme == "https",
    )
    inherited = _inherited_sockets()
    where: dict[str, Any] = {"sockets": inherited} if inherited else {"host": host, "port": port}
    channels: dict[int, Any] = {}
    try:
        server = create_server(
            create_app(site),
            map=channels,
            **where,
            threads=WEB_THREADS + MAX_STREAMS,
            connection_limit=WEB_CONNECTIONS,
            channel_request_lookahead=1,  # so that a stream learns at once that its tab has closed
            url_scheme=public.scheme or "http",
            url_prefix=public.path.rstrip("/"),
            # Above the app's own limit, so that most refusals come with its explanation.
            max_request_body_size=16 * MAX_BODY_BYTES,
            asyncore_use_poll=True,
        )
    except (OSError, ValueError) as error:
        raise Refusal(
            f"Cannot listen on {host}:{port} ({error}). Choose another --port or --host."
        ) from None
    remember_address(app.settings, host, int(getattr(server, "effective_port", port)))
    listening = [channel.socket for channel in channels.values() if channel.accepting]
    threading.Thread(target=server.run, name="web", daemon=True).start()
    return listening


def _describe(app: Countersign) -> list[str]:
    settings, accounts = app.settings, app.service.accounts
    model = MODEL.describe(settings)
    if not settings.model:
        model += ". Run `countersign setup` to connect one."
        for key in (secret for secret in LOGINS if secret in MODEL.fields):
            if getattr(settings, key):
                model += f" {variable(key)} is set, but is not used until then."
    mail = "kept locally and not delivered. Run `countersign setup` to send."
    if settings.smtp_url:
        mail = f"sent as {accounts.owner.email} through {urlsplit(settings.smtp_url).hostname}"
    data = str(settings.home)
    if settings.database_url:
        database = app.service.ledger.backend.name
        data = f"the database {database}, and {data}"
    return [
        f"Model: {model}",
        f"Mail: {mail}",
        *(f"{part.title}: {part.describe(settings)}" for part in (MAILBOX, CALENDAR, CONTACTS)),
        f"Time zone: {accounts.owner.zone.key}",
        f"Data: {data}",
    ]


def _stop_on_signal() -> tuple[threading.Event, threading.Event]:
    """The event that stops the process, and one that only a signal sets."""
    stop, signalled = threading.Event(), threading.Event()

    def handle(number: int, frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends the process at once
        signalled.set()
        stop.set()

    signal.signal(signal.SIGINT, handle)
    signal.signal(signal.SIGTERM, handle)
    return stop, signalled


def _start_over(listening: list[socket.socket]) -> NoReturn:
    """The sockets stay open, so a browser that comes meanwhile waits and is not turned away."""
    for each in listening:
        each.set_inheritable(True)
    numbers = " ".join(str(each.fileno()) for each in listening)
    os.execve(
        sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {_SOCKETS: numbers}
    )


def _inherited_sockets() -> list[socket.socket]:
    return [socket.socket(fileno=int(number)) for number in os.environ.pop(_SOCKETS, "").split()]
