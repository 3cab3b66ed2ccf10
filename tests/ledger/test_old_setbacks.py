"""Partly done actions as the first release stored them."""

import json
from contextlib import closing
from dataclasses import asdict

import pytest
import sqlalchemy as sa

from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Ledger
from assistant.ledger.migrations import migrate
from assistant.service.decisions import setbacks
from assistant.service.reading import queries
from tests.support import plans
from tests.support.rig import OWNER

THEN = "'2027-01-05 06:00:00'"
STORED = f"""
INSERT INTO threads (id, origin, marks) VALUES ('thr_1', 'owner', 0);
INSERT INTO requests (id, thread_id, origin, text, status, model_calls, starts, created_at)
VALUES ('req_1', 'thr_1', 'owner', 'Book it', 'done', 0, 0, {THEN});
INSERT INTO actions (id, request_id, thread_id, tool, role, status, revision, proposed_args, effect,
receipt, outcomes, attempts, committed, marked, created_at, updated_at)
VALUES (:id, 'req_1', 'thr_1', 'create_calendar_event', 'event', 'partial', 1, :args, :effect,
:receipt, :outcomes, 1, 0, '', {THEN}, {THEN})
"""
WRITTEN = {"calendar": {"status": "done", "summary": "Added.", "dated": "2027-01-05T06:00:00Z"}}
SENT = {"invitation-1": {"status": "done", "summary": "Sent.", "reached": ["bob@example.com"]}}
NO_COPY = {"invitation-1 copy": {"status": "failed", "summary": ""}}


@pytest.fixture
def upgraded(open_rig, tmp_path, smtp):
    def upgrade(outcomes, summary):
        rig = open_rig("old", smtp_url=smtp.url, database_url=None)
        smtp.faults.append("550 No")
        event = rig.decide(plans.plan(rig, plans.EVENT)[0], "approve")
        rig.ledger.close()
        for file in rig.home.glob("countersign.db*"):
            file.unlink()
        receipt = {"summary": summary, "steps": []}
        row = {"args": event.proposed_args, "effect": asdict(event.effect), "receipt": receipt}
        values = {name: json.dumps(each) for name, each in (row | {"outcomes": outcomes}).items()}
        with closing(Ledger(Sqlite(rig.home / "countersign.db"))) as ledger:
            migrate(ledger, target="0004")
            with ledger.write() as tx:
                for statement in STORED.split(";"):
                    tx.connection.execute(sa.text(statement), values | {"id": event.id})
        rig = open_rig("old", smtp_url=smtp.url, database_url=None)
        [action] = queries.waiting(rig.service).items
        return rig, action

    return upgrade


def test_an_invitation_whose_tries_ran_out_can_be_made_up_for(upgraded, smtp):
    summary = "Added. The rest was not done after 10 tries. 421 Away."
    rig, action = upgraded(WRITTEN, summary)
    assert action.journal.receipt().summary == summary
    rest = setbacks.propose_again(rig.service, action.id, action.revision, {}, OWNER)
    assert rig.decide(rest, "approve").status == "done"
    assert [each.rcpt_tos for each in smtp.envelopes] == [["bob@example.com"]]


def test_one_that_only_lacks_its_copy_is_not_sent_again(upgraded):
    _, action = upgraded(WRITTEN | SENT | NO_COPY, "Added. Sent.")
    assert (action.can_be_proposed_again, action.holds_plan) == (False, False)
    assert action.journal.failed_chores == ["invitation-1 copy"]
