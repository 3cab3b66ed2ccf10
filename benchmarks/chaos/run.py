"""One run: start everything, work under faults, let it heal, and gather the evidence."""

import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from threading import Semaphore
from typing import Any
from urllib.parse import quote

from benchmarks.chaos.accounts import PASSWORD, Accounts
from benchmarks.chaos.api import PATIENCE_SECONDS, Api
from benchmarks.chaos.cluster import WEB, Cluster
from benchmarks.chaos.evidence import Evidence, Json, marker_of
from benchmarks.chaos.mail_server import MailServer
from benchmarks.chaos.model import Model
from benchmarks.chaos.person import Person
from benchmarks.chaos.plan import OWNER, Blow, Fault, Plan, Stage
from benchmarks.chaos.proxies import DavProxy, ImapProxy
from benchmarks.chaos.recovery import recoveries, time_of
from benchmarks.chaos.saboteur import Saboteur
from tests.support.dav_servers import Radicale
from tests.support.dovecot_server import DovecotServer
from tests.support.postgres_server import PostgresServer
from tests.support.redis_server import RedisServer

WORKERS = 3
REQUESTS_AT_ONCE = 20


@dataclass(frozen=True)
class Result:
    evidence: Evidence
    faults: Counter[Fault]  # those that struck
    recoveries: list[float]
    retried: int


def run(plan: Plan, folder: Path, *, postgres: bool = False, without: str | None = None) -> Result:
    with ExitStack() as stack:

        def started(server: Any) -> Any:
            stack.callback(server.close)
            return server

        redis, dovecot = started(RedisServer(folder)), started(DovecotServer())
        radicale = Radicale(folder / "radicale")
        stack.callback(radicale.stop)
        accounts = Accounts(radicale, dovecot, plan.tasks)
        login = accounts.dav_user.login
        dav = started(DavProxy(plan.seed, radicale.port, login.user, login.password))
        imap = started(
            ImapProxy(plan.seed, dovecot.port, f"{quote(OWNER)}:{PASSWORD}", accounts.subjects)
        )
        mail = MailServer(WORKERS)
        mail.start()
        stack.callback(mail.close)
        urls = {
            member: {
                # Web puts the way of delivery on a card, so it needs a mail server too.
                "smtp_url": mail.urls[member],
                "caldav_url": dav.url(member),
                # The first worker is shown a server without MOVE, so that it files by COPY.
                "imap_url": imap.url(member, offers_move=member != 0),
            }
            for member in (WEB, *range(WORKERS))
        }
        database = started(PostgresServer()).new_database() if postgres else {}
        settings = {"broker_url": redis.url, "lease_seconds": str(plan.lease_seconds), **database}
        cluster = started(Cluster(folder, urls, without, **settings))
        cluster.installation.use_model(started(Model(accounts.call_for)))
        cluster.start()

        saboteur = Saboteur(plan, cluster, redis, {Blow.CALDAV_AWAY: dav, Blow.IMAP_AWAY: imap})
        api = Api(cluster.installation.api, lambda: saboteur.reach(Stage.CALL))
        accounts.learn_ids(api)
        person = Person(api, accounts, mail, lambda: max(dav.away_until, imap.away_until))
        mail.reach = dav.reach = imap.reach = saboteur.reach
        dav.frozen = imap.frozen = cluster.frozen
        saboteur.threads = person.threads
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            with closing(saboteur):
                _work_under_faults(plan, person, saboteur, pool)
            dav.wait_for_held_writes()
            imap.wait_for_held_writes()
            list(pool.map(lambda asked: person.finish(*asked), person.asked))
        cluster.wait_for_sent_copies(PATIENCE_SECONDS)

        requests, history = list(api.items("/requests")), api.history()
        (folder / "history.json").write_text(json.dumps([requests, history], indent=1))
        for action in (action for request in requests for action in request["actions"]):
            action["args"] = accounts.meaning(action["tool"], action["args"])
        writes = [*dav.writes, *imap.writes]
        (folder / "writes.log").write_text("".join(f"{write}\n" for write in writes))
        evidence = Evidence(
            markers=[task.marker for task in plan.tasks],
            consents=person.consents,
            effects=[*mail.effects, *accounts.effects(writes=writes)],
            exchanges=mail.exchanges,
            sent_copies=accounts.sent_copies(),
            places=accounts.places(),
            writes=writes,
            unwarned=person.unwarned,
            hits=cluster.hits,
            exits=cluster.exits(),
            requests=requests,
            unknowns=_unknowns(requests, history),
        )
    return Result(
        evidence, saboteur.struck, recoveries(history, cluster.kills), len(person.retried)
    )


def _work_under_faults(
    plan: Plan, person: Person, saboteur: Saboteur, pool: ThreadPoolExecutor
) -> None:
    """The faults are spread over the requests, so a slower machine meets the same mix."""
    room, begun, dealt = Semaphore(REQUESTS_AT_ONCE), [], 0
    for number, errand in enumerate(plan.errands, 1):
        room.acquire()
        begun.append(pool.submit(person.begin, errand))
        begun[-1].add_done_callback(lambda _: room.release())
        due = len(plan.faults) * number // len(plan.errands)
        for fault in plan.faults[dealt:due]:
            saboteur.deal(fault)
        dealt = due
    for each in begun:
        each.result()


def _unknowns(requests: list[Json], history: list[Json]) -> list[tuple[str, float]]:
    """From the history, to include those that a late receipt has settled."""
    actions = {action["id"]: action for request in requests for action in request["actions"]}
    return [
        (marker_of(actions[entry["action_id"]]["args"]), time_of(entry))
        for entry in history
        if entry["event"] == "action.unknown"
    ]
