"""Routines as the first release stored them."""

from contextlib import closing

from assistant.features.routines import service as routines
from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Ledger
from assistant.ledger.migrations import migrate
from assistant.ledger.records import ASSISTANT, RequestStatus
from assistant.service.reading.inbox import inbox
from tests.support.rig import Rig

STORED = """
INSERT INTO threads (id, origin, marks) VALUES ('thr_1', 'routine', 0);
INSERT INTO requests (id, thread_id, origin, text, status, model_calls, starts, created_at)
VALUES ('req_1', 'thr_1', 'routine', 'Brief me', 'failed', 0, 0, '2027-01-05 06:00:00'),
('req_0', 'thr_1', 'routine', 'Long ago', 'failed', 0, 0, '2027-01-04 06:00:00'),
('req_2', 'thr_1', 'routine', 'Retried', 'done', 0, 0, '2027-01-05 06:00:00');
INSERT INTO bulletins (key, title, text, path, answers, posted_at, dismissed) VALUES
('routine:req_0', 'A routine has failed', '', '/threads/thr_1', '', '2027-01-04 06:00', 0),
('routine:req_2', 'A routine has failed', '', '/threads/thr_1', '', '2027-01-05 06:00', 0),
('routine:req_1', 'It is paused', '', '/routines', '', '2027-01-05 06:00', 0);
INSERT INTO routines (id, text, cron, zone, paused, failures, created_at) VALUES
('failing', 'Brief me', '0 7 * * *', 'UTC', 'It failed 3 times in a row.', 3, '2027-01-01 00:00'),
('resting', 'Other', '0 7 * * *', 'UTC', 'You paused it.', 0, '2027-01-01 00:00'),
('restored', 'Other', '0 7 * * *', 'UTC', 'It came back from a backup.', 0, '2027-01-01 00:00')
"""


def test_a_routine_that_failures_paused_before_the_upgrade_goes_on_after_a_retry(tmp_path, clock):
    (home := tmp_path / "old").mkdir()
    with closing(Ledger(Sqlite(home / "countersign.db"))) as ledger:
        migrate(ledger, target="0004")
        with ledger.write() as tx:
            for statement in STORED.split(";"):
                tx.connection.exec_driver_sql(statement)
    service = Rig(home, clock).service

    def pauses():
        routines.fire_due(service)
        return [each.paused for each in routines.every(service)]

    with closing(service.ledger):
        assert pauses() == ["restore", "owner", "failures"]
        shown = [(each.title, each.path) for each in inbox(service).newest_bulletins]
        assert shown == [
            ("It is paused", "/routines#failing"),
            ("A routine has run", "/threads/thr_1"),
            ("A routine has failed", "/threads/thr_1"),
        ]
        with service.write() as tx:
            for retried in ("req_0", "req_1"):
                tx.requests.end(retried, RequestStatus.DONE, ASSISTANT, answer="All quiet.")
        assert pauses() == ["restore", "owner", None]
        assert {each.title for each in inbox(service).newest_bulletins} == {"A routine has run"}
