from concurrent.futures import ThreadPoolExecutor

from assistant.notify.notifier import keep_channels
from tests.support.databases import database  # noqa: F401
from tests.support.receiver import rounds
from tests.support.rig import MAIL


def test_many_workers_tell_once_and_remind_once(notifying, receiver):
    rigs = [notifying() for _ in range(3)]
    action = rigs[0].proposal(MAIL)
    for days in (0, 1):
        rigs[0].clock.pass_(days=days)
        with ThreadPoolExecutor() as pool:
            list(pool.map(rounds, rigs))
    assert receiver.titles == [
        "Countersign: 1 card needs you",
        "Countersign reminder: 1 card needs you",
    ]

    rounds(rigs[0], days=6)
    keep_channels(rigs[0].service)
    assert (rigs[0].action(action).status, rigs[0].rows("deliveries")) == ("expired", 0)
