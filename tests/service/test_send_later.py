from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from assistant.service.decisions import decide
from assistant.service.decisions.plans import approve_all
from assistant.service.decisions.setbacks import propose_again
from assistant.service.reading import health
from assistant.service.requests import submit
from countersign.cli import app, deciding
from tests.support import plans, vcards
from tests.support.rig import MAIL, MAIN_JOB, OWNER, at_fault, by_tool, codes, refused

TOMORROW = "tomorrow at 9am"
FRIDAY = datetime(2027, 1, 8, 8, 0, tzinfo=UTC)  # 09:00 in Berlin


def test_it_outlasts_a_restart_and_a_follow_up_and_goes_once_at_its_time(rig, open_rig, smtp):
    mail = rig.decide(rig.proposal(MAIL), "approve", send_at=TOMORROW)
    request = rig.request_of(mail)
    assert (mail.later, mail.due_at.isoformat()) == (True, "2027-01-07T08:00:00+00:00")
    assert (request.status, request.under_way, "Sent" in request.answer) == ("done", False, False)

    again = open_rig(smtp_url=smtp.url)
    again.ask("What's on my calendar tomorrow?", mail.thread_id)
    again.clock.pass_(hours=22, minutes=59)
    again.work()
    assert (smtp.mails, health.figures(again.service).overdue.total_seconds()) == ([], 0)

    again.clock.pass_(minutes=1)
    again.work()
    assert (again.action(mail).status, len(smtp.mails)) == ("done", 1)
    with refused("wrong_status"):
        decide.undo(again.service, mail.id, mail.revision, OWNER)


def test_undone_after_its_request_ended_it_stays_decidable(rig, smtp):
    [mail] = plans.plan(rig, plans.MAIL)
    later = rig.record(mail, "edit", args={"subject": "New"}, send_at="2027-03-01T09:00")
    undone = decide.undo(rig.service, mail.id, later.revision, OWNER)
    submit.submit(rig.service, "What's on my calendar tomorrow?", OWNER, mail.thread_id)

    approved = rig.record(undone, "approve", send_at="now")
    rig.carry_out()
    assert (approved.later, approved.send_at) == (False, None)
    assert [sent["Subject"] for sent in smtp.mails] == ["New"]


def test_it_comes_back_when_a_follow_up_withdraws_its_event(rig):
    event, mail = by_tool(rig.ask(MAIN_JOB))
    rig.decide(mail, "approve", send_at=TOMORROW)
    rig.ask("What's on my calendar tomorrow?", mail.thread_id)
    assert (rig.action(event).status, rig.action(mail).status) == ("withdrawn", "pending")
    assert "was withdrawn" in plans.told(rig, mail)


def test_a_time_that_will_not_do_is_refused_and_nothing_is_decided(rig):
    event, mail = plans.plan(rig, plans.EVENT, plans.MAIL)
    for action, decision, send_at in [
        (mail, "approve", "2027-01-06T09:59"),
        (mail, "approve", "2028-01-08T09:00"),
        (mail, "approve", "tomorrow"),
        (mail, "approve", "when\x00ever"),
        (mail, "reject", TOMORROW),
        (event, "approve", TOMORROW),
    ]:
        with at_fault("send_at"):
            rig.record(action, decision, send_at=send_at)
        assert rig.action(action).status == "pending"


def test_the_terminal_sets_a_mail_for_later_and_takes_it_back(rig, monkeypatch):
    monkeypatch.setattr(deciding, "open_app", lambda: rig.app)
    [mail] = plans.plan(rig, plans.MAIL)
    shown = CliRunner().invoke(app, ["approve", mail.id, "--send-at", TOMORROW], input="y\n")
    assert "Set for Thu" in shown.stdout
    assert "Set for Thu" in CliRunner().invoke(app, ["undo"]).stdout
    assert rig.action(mail).later

    assert "(pending, revision 2)" in CliRunner().invoke(app, ["undo", mail.id]).stdout


@pytest.fixture
def undone(rig):
    """A mail that was set for Friday, and waits for a decision again."""
    [mail] = plans.plan(rig, plans.MAIL)
    later = rig.record(mail, "approve", send_at="Friday at 9am")
    return decide.undo(rig.service, mail.id, later.revision, OWNER)


@pytest.mark.parametrize(
    "approve",
    [
        lambda rig, mail: rig.record(mail, "approve"),
        lambda rig, mail: rig.record(mail, "edit", args={"subject": "New"}),
        lambda rig, mail: rig.record(rig.record(mail, "save", args={"subject": "New"}), "approve"),
        lambda rig, mail: approve_all(rig.service, plans.seen(mail), OWNER),
    ],
    ids=["approve", "edit", "save", "approve all"],
)
def test_a_mail_set_for_friday_and_undone_still_goes_on_friday(rig, smtp, undone, approve):
    approve(rig, undone)
    rig.work()
    assert (rig.action(undone).due_at, smtp.mails) == (FRIDAY, [])
    rig.clock.now = FRIDAY
    rig.work()
    assert len(smtp.mails) == 1


def test_the_time_outlasts_an_edit_that_needs_another_look(rig):
    [mail] = plans.plan(rig, plans.MAIL)
    (rig.home / "contacts").mkdir(exist_ok=True)
    (rig.home / "contacts/carol.vcf").write_text(vcards.card("Carol", "carol@example.com"))
    held = rig.record(mail, "edit", args={"cc": "Carol"}, send_at="Friday at 9am")
    assert (held.status, held.send_at) == ("pending", FRIDAY)
    assert rig.record(held, "approve").due_at == FRIDAY


def test_the_time_outlasts_coming_back_because_of_an_event(rig):
    event, mail = plans.plan(rig, plans.EVENT, plans.MAIL)
    rig.record(mail, "approve", send_at="Friday at 9am")
    rig.record(event, "reject")
    assert rig.record(rig.action(mail), "approve").due_at == FRIDAY


@pytest.mark.parametrize(
    "details",
    [{"send_at": "now"}, {"send_at": " Now "}, {"send_at": ""}, {"args": {"send_at": "now"}}],
)
def test_now_takes_the_time_off_the_card(rig, smtp, undone, details):
    saved = rig.record(undone, "save", **details)
    assert (saved.status, saved.send_at, smtp.mails) == ("pending", None, [])
    assert rig.decide(saved, "approve").status == "done"


def test_a_time_that_has_passed_is_said_and_stops_no_edit(rig, undone):
    assert codes(rig.action(undone)) == []
    rig.clock.now = FRIDAY
    [warning] = rig.action(undone).effect.warnings
    assert warning.code == "send_time_passed"
    assert "Friday 8 January 2027, 09:00" in warning.message
    sent = rig.decide(undone, "edit", args={"subject": "Late"})
    assert (sent.status, codes(sent)) == ("done", [])


@pytest.mark.parametrize(("changes", "time"), [({}, None), ({"send_at": "Sunday 9am"}, 10)])
def test_a_mail_refused_at_its_time_is_proposed_again_without_it_or_with_a_new_one(
    rig, smtp, undone, changes, time
):
    rig.record(undone, "approve")
    smtp.faults.append("550 No")
    rig.clock.now = FRIDAY
    rig.work()
    again = propose_again(rig.service, undone.id, rig.action(undone).revision, changes, OWNER)
    assert (again.send_at and again.send_at.day, codes(again)) == (time, [])
