"""A calendar write whose server never said whether it was made."""

import pytest

from assistant.accounts.connecting import Unreachable
from assistant.service.decisions.settling import settle
from assistant.service.execution.outcomes import MAX_ATTEMPTS
from tests.support.rig import MAIL, OWNER
from tests.support.smtp_server import DROP_AFTER_STORING


@pytest.mark.parametrize("outcome", ["done", "retry"])
def test_its_invitation_goes_once_the_write_is_settled(rig, smtp, clock, monkeypatch, outcome):
    action = rig.proposal("Schedule a review tomorrow at 2pm with bob@example.com")
    calendar = type(rig.service.accounts.calendar)
    apply = calendar.apply

    def away(*_, **__):
        raise Unreachable("Away.")

    def write_and_go_away(*args):
        apply(*args)
        for name in ("apply", "applied", "between"):
            monkeypatch.setattr(calendar, name, away)
        away()

    monkeypatch.setattr(calendar, "apply", write_and_go_away)
    rig.record(action, "approve")
    for _ in range(MAX_ATTEMPTS):
        rig.work()
        clock.pass_(minutes=5)
    action = rig.action(action)
    assert (action.status, smtp.mails) == ("unknown", [])

    monkeypatch.undo()
    settle(rig.service, action.id, outcome, action.revision, OWNER)
    rig.work()
    assert (rig.action(action).status, len(rig.events()), len(smtp.mails)) == ("done", 1, 1)


def test_a_mail_that_arrived_is_done_at_once_and_gets_its_copy_in_sent(rig, smtp, clock):
    smtp.faults.append(DROP_AFTER_STORING)
    action = rig.decide(rig.proposal(MAIL), "approve")
    clock.pass_(hours=3)
    action = settle(rig.service, action.id, "done", action.revision, OWNER)
    assert (action.status, action.receipt.steps) == ("done", ("Still to do: file a copy in Sent.",))
    rig.work()
    [copy] = rig.sent()
    assert (copy.date, len(smtp.mails)) == (smtp.mails[0]["Date"].datetime, 1)
