"""One run: start everything, work under faults, let it heal, and gather the evidence."""

from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from pathlib import Path
from threading import Semaphore

from benchmarks.chaos.api import Api
from benchmarks.chaos.cluster import Cluster
from benchmarks.chaos.evidence import Evidence, Json, marker_of
from benchmarks.chaos.mail_server import MailServer
from benchmarks.chaos.person import Person
from benchmarks.chaos.plan import Fault, Plan, Stage
from benchmarks.chaos.reading import booked
from benchmarks.chaos.recovery import recoveries, time_of
from benchmarks.chaos.saboteur import Saboteur
from tests.support.postgres_server import PostgresServer
from tests.support.redis_server import RedisServer

WORKERS = 3
REQUESTS_AT_ONCE = 20


@dataclass(frozen=True)
class Result:
    evidence: Evidence
    faults: Counter[Fault]  # those that struck
    recoveries: list[float]


def run(plan: Plan, folder: Path, *, postgres: bool = False, without: str | None = None) -> Result:
    with ExitStack() as stack:
        redis = stack.enter_context(closing(RedisServer(folder)))
        database = stack.enter_context(closing(PostgresServer())).new_database() if postgres else {}
        mail = MailServer(WORKERS)
        mail.start()
        stack.callback(mail.close)
        cluster = Cluster(folder, mail.urls, without, broker_url=redis.url, **database)
        stack.enter_context(closing(cluster)).start()

        saboteur = Saboteur(plan, cluster, redis)
        api = Api(cluster.installation.api, lambda: saboteur.reach(Stage.CALL))
        person = Person(api, mail.arrived)
        mail.reach, saboteur.threads = saboteur.reach, person.threads
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            with closing(saboteur):
                request_ids = _work_under_faults(plan, person, saboteur, pool)
            list(pool.map(person.finish, plan.errands, request_ids))

        requests, history, exits = list(api.requests()), api.history(), cluster.exits()
    evidence = Evidence(
        markers=[marker for errand in plan.errands for marker in errand.manners],
        consents=person.consents,
        effects=[*mail.effects, *booked(cluster.installation.home / "calendar")],
        exchanges=mail.exchanges,
        hits=cluster.hits,
        exits=exits,
        requests=requests,
        unknowns=_unknowns(requests, history),
    )
    return Result(evidence, saboteur.struck, recoveries(history, cluster.kills))


def _work_under_faults(
    plan: Plan, person: Person, saboteur: Saboteur, pool: ThreadPoolExecutor
) -> list[str]:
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
    return [each.result() for each in begun]


def _unknowns(requests: list[Json], history: list[Json]) -> list[tuple[str, float]]:
    """From the history, to include those that a late receipt has settled."""
    actions = {action["id"]: action for request in requests for action in request["actions"]}
    return [
        (marker_of(actions[entry["action_id"]]["args"]), time_of(entry))
        for entry in history
        if entry["event"] == "action.unknown"
    ]
