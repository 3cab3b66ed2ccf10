import threading

from assistant.errors import Unavailable
from tests.support.rig import MAIL
from tests.support.smtp_server import Hold
from worker import executor


def test_a_stop_waits_for_a_send_although_the_database_is_away(rig, smtp, monkeypatch):
    smtp.faults.append(hold := Hold())
    action = rig.record(rig.proposal(MAIL), "approve")
    worker = executor.Executor(lambda: rig.service, threading.Event())
    worker.sweep()
    assert hold.reached.wait(60)

    def away_once(lease=None):
        del rig.ledger.write
        hold.released.set()
        raise Unavailable("Away.")

    monkeypatch.setattr(executor, "GRACE_SECONDS", 0)
    rig.ledger.write = away_once
    worker.finish()
    assert rig.action(action).status == "done"
