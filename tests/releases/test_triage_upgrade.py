"""What the first release's triage stored."""

import sqlite3
from contextlib import closing

import pytest

from assistant.features.triage import service as triage
from tests.releases.test_kept_homes import RELEASES, Kept, kept, start, upgraded  # noqa: F401
from tests.support.mailboxes import MaildirAccount
from tests.support.rig import OWNER
from tests.support.triage import Desk, verdict

TITLE = "Reply to Ann Lee: Coffee?"
DOWN = "It was not sorted. The server of the model m could not be reached. Check it, then retry."


def test_a_stored_draft_gets_its_title_and_keeps_its_task(upgraded, kept):
    with upgraded.rig.ledger.read() as tx:
        request = tx.requests.get(tx.actions.get(kept.cards["triage draft"]).request_id)
        submitted = tx.history.of_requests([request.id])[0]
    assert (request.text, request.prompt) == (TITLE, submitted.detail["text"])
    assert request.prompt.startswith("Draft a reply to the new mail msg_")


@pytest.mark.parametrize(
    ("reason", "arrived_at", "by_itself"),
    [
        (DOWN, "2999-01-01 00:00:00", True),
        (DOWN, "2020-01-01 00:00:00", False),
        ("It was not sorted. The model gave no verdict.", "2999-01-01 00:00:00", False),
    ],
)
def test_recent_mail_that_an_outage_left_unsorted_is_sorted_and_the_rest_can_be_retried(
    start,
    tmp_path,
    reason,
    arrived_at,
    by_itself,
):
    Kept.read(RELEASES[0] / "sqlite").unpack(tmp_path)
    [path] = (tmp_path / "home").glob("*.db")
    with closing(sqlite3.connect(path)) as connection, connection:
        change = "UPDATE triage_entries SET reason = ?, arrived_at = ? WHERE subject = 'Invoice 14'"
        connection.execute(change, [reason, arrived_at])
    stage = start(tmp_path / "home", "sqlite")
    desk = Desk(lambda: stage.rig, stage.model, MaildirAccount(stage.rig.home))
    stage.model.script(triage=[verdict("ignore")])
    desk.sort()
    if not by_itself:
        [left] = [each for each in desk.listed() if each.can_retry]
        triage.retry(desk.service, left.message_id, OWNER, "scripted")
        desk.sort()
    assert ("Invoice 14", "ignore") in desk.verdicts()
