"""Who mails whom on a server that schedules: the server or Countersign, and never both."""

import pytest

from assistant.actions import load
from assistant.service.decisions.setbacks import propose_again
from tests.support.cyrus_server import cyrus, me  # noqa: F401
from tests.support.meetings import ANNS, MINE, WEEKLY, delivered, entry, ics, itip
from tests.support.rig import OWNER

LUNCH = {"title": "Lunch", "start_time": "Friday at noon", "end_time": "1 hour"}
CREATE, UPDATE, CANCEL = (f"{verb}_calendar_event" for verb in ("create", "update", "cancel"))
ME, ALIAS = "me@example.org", "alias@example.org"
ANN, BOB, CY = "ann@example.com", "bob@example.com", "cy@example.com"


@pytest.fixture
def desk(open_desk, me):
    return open_desk(caldav_url=me.url_with_login, aliases=ALIAS)


def add(desk, cyrus, *parts):
    """As another program would, whose own mail does not count."""
    event_id = desk.add(*parts)
    cyrus.smtp.envelopes.clear()
    return event_id


def test_a_colleague_and_an_outsider_each_hear_once_of_every_change(open_desk, cyrus, smtp):
    me, colleague = cyrus.new_user(), cyrus.new_user()
    desk = open_desk(caldav_url=me.url_with_login, email=me.address)
    people = [colleague.address, BOB]

    action = desk.do(CREATE, **LUNCH, attendees=people)
    assert desk.kind(action).people() == people
    assert "left to your calendar server" in desk.card(action)["Invitation to"]
    assert action.receipt.summary.endswith(
        f"Your calendar server delivered the invitation to {colleague.address}. "
        f"Your calendar server sent the invitation to {BOB}."
    )

    [event] = desk.events()
    desk.do(UPDATE, event_id=event.id, start_time="1pm")
    [theirs] = colleague.objects().values()
    assert theirs.events[0].start == desk.events()[0].start != event.start

    action = desk.do(CANCEL, event_id=event.id)
    assert f"was asked to send the cancellation to {', '.join(people)}." in action.receipt.summary
    [theirs] = colleague.objects().values()
    assert (theirs.events[0]["STATUS"], desk.events()) == ("CANCELLED", ())
    assert colleague.inbox() == ["CANCEL", "REQUEST", "REQUEST"]
    assert cyrus.mailed == [("REQUEST", BOB), ("REQUEST", BOB), ("CANCEL", BOB)]
    assert smtp.mails == []


def test_an_answer_reaches_a_colleagues_calendar(open_desk, cyrus, smtp):
    me, colleague = cyrus.new_user(), cyrus.new_user()
    people = (f"ORGANIZER:mailto:{colleague.address}", f"ATTENDEE:mailto:{me.address}")
    colleague.put(f"{colleague.calendar}a.ics", ics(entry(*people)))
    desk = open_desk(caldav_url=me.url_with_login, email=me.address)

    action = desk.do("answer_invitation", event_id=desk.events()[0].id, answer="tentative")
    assert f"delivered the answer to {colleague.address}." in action.receipt.summary
    [theirs] = colleague.objects().values()
    assert theirs.events[0].attendees[0].params["PARTSTAT"] == "TENTATIVE"
    assert (colleague.inbox(), cyrus.mailed, smtp.mails) == (["REPLY"], [], [])


def test_an_outside_organizer_gets_each_answer_from_the_server_alone(desk, cyrus, smtp):
    event_id = add(desk, cyrus, entry(WEEKLY, *ANNS))
    action = desk.do("answer_invitation", event_id=event_id, answer="accept", whole_series=True)
    assert f"Your calendar server sent the answer to {ANN}." in action.receipt.summary
    desk.do("answer_invitation", event_id=desk.events()[1].id, answer="decline")
    desk.do(CANCEL, event_id=desk.events()[2].id)
    desk.do(CANCEL, event_id=event_id, whole_series=True)
    assert (cyrus.mailed, smtp.mails) == ([("REPLY", ANN)] * 4, [])


def test_countersign_invites_if_the_server_knows_the_account_under_another_address(
    open_desk, cyrus, smtp
):
    me, colleague = cyrus.new_user(), cyrus.new_user()
    desk, people = open_desk(caldav_url=me.url_with_login), [colleague.address, BOB]
    action = desk.do(CREATE, **LUNCH, attendees=people)
    assert f"mailed by Countersign from {ME}" in desk.card(action)["Invitation to"]

    me.know_as(ME)  # from now on it could, but these people stay Countersign's
    desk.do(UPDATE, event_id=desk.events()[0].id, start_time="1pm")
    desk.do(CANCEL, event_id=desk.events()[0].id)
    assert delivered(smtp) == [(method, *people) for method in ("REQUEST", "REQUEST", "CANCEL")]
    assert (cyrus.mailed, colleague.inbox()) == ([], [])


@pytest.mark.parametrize(
    ("people", "tool", "args", "mailed"),
    [
        (MINE[:2], UPDATE, {"attendees": [BOB, CY]}, ("REQUEST", BOB, CY)),
        (MINE[:2], CANCEL, {}, ("CANCEL", BOB)),
        (ANNS, "answer_invitation", {"answer": "accept"}, ("REPLY", ANN)),
    ],
)
def test_countersign_mails_for_an_alias_that_the_server_does_not_know(
    desk, cyrus, smtp, people, tool, args, mailed
):
    event_id = add(desk, cyrus, entry(*people).replace(ME, ALIAS))
    desk.do(tool, event_id=event_id, **args)
    assert (delivered(smtp), cyrus.mailed) == ([mailed], [])


def test_an_event_under_an_address_that_only_the_server_knows_is_the_owners(desk, me, cyrus, smtp):
    me.know_as("old@example.org")
    event_id = add(desk, cyrus, entry(*MINE[:2]).replace(ME, "old@example.org"))
    action = desk.do(CANCEL, event_id=event_id)
    assert (desk.kind(action).people(), cyrus.mailed, smtp.mails) == ([BOB], [("CANCEL", BOB)], [])


def test_a_server_that_the_owner_has_overruled_mails_nobody_as_well(open_desk, me, cyrus, smtp):
    desk = open_desk(caldav_url=me.url_with_login, own_invitations=True)
    event_id = add(desk, cyrus, entry(*MINE[:2]))
    desk.do(UPDATE, event_id=event_id, start_time="1pm")
    desk.do(CANCEL, event_id=event_id)
    assert (delivered(smtp), cyrus.mailed) == ([("REQUEST", BOB), ("CANCEL", BOB)], [])


def test_an_attendees_schedule_agent_says_who_mails_them(desk, cyrus, smtp):
    ours = f"ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:{CY}"
    nobodys = "ATTENDEE;SCHEDULE-AGENT=NONE:mailto:dee@example.com"
    event_id = add(desk, cyrus, entry(*MINE[:2], ours, nobodys))
    action = desk.do(UPDATE, event_id=event_id, start_time="1pm")
    assert (cyrus.mailed, delivered(smtp)) == ([("REQUEST", BOB)], [("REQUEST", CY)])
    assert sorted(desk.kind(action).people()) == [BOB, CY]


def test_making_up_for_one_invitation_has_the_server_mail_nobody_unannounced(desk, cyrus, smtp):
    event_id = add(desk, cyrus, entry(*MINE[:2], f"ATTENDEE;SCHEDULE-AGENT=CLIENT:mailto:{CY}"))
    smtp.refuse[CY] = "550 Mailbox full"
    action = desk.rig.decide(desk.propose(UPDATE, event_id=event_id, start_time="1pm"), "approve")
    smtp.refuse.clear()
    cyrus.smtp.envelopes.clear()

    rest = propose_again(desk.rig.service, action.id, action.revision, {"to": "di@x.org"}, OWNER)
    assert "server may tell them" in desk.card(rest)["Others"]
    assert desk.rig.decide(rest, "edit", args={"to": CY}).status == "done"
    assert (cyrus.mailed, delivered(smtp)) == ([], [("REQUEST", CY)])


@pytest.mark.parametrize(
    ("tool", "args", "method"), [(UPDATE, {"start_time": "1pm"}, "REQUEST"), (CANCEL, {}, "CANCEL")]
)
def test_a_note_goes_as_a_plain_mail_beside_the_servers(desk, cyrus, smtp, tool, args, method):
    action = desk.do(tool, event_id=add(desk, cyrus, entry(*MINE[:2])), note="I am ill.", **args)
    assert desk.card(action)["Note to"].startswith(f"{BOB} (mailed by Countersign")
    [note] = smtp.letters
    assert (note["To"], note.get_content().splitlines()[0]) == (BOB, "I am ill.")
    assert (cyrus.mailed, len(smtp.mails)) == ([(method, BOB)], 1)


def test_a_move_to_another_calendar_and_a_reminder_tell_nobody(desk, me, cyrus, smtp):
    work = me.make_calendar("Work")
    event_id = add(desk, cyrus, entry(WEEKLY, *MINE))
    desk.do(UPDATE, event_id=event_id, whole_series=True, calendar="Work")
    desk.do(UPDATE, event_id=event_id, whole_series=True, reminders=[10])
    assert {(each.calendar, each.reminders) for each in desk.events()} == {("Work", (10,))}
    assert (len(me.objects(work)), me.objects(), cyrus.mailed, smtp.mails) == (1, {}, [], [])


def test_the_server_tells_of_both_halves_of_a_series_that_is_split(desk, cyrus, smtp):
    add(desk, cyrus, entry(WEEKLY, *MINE[:2]))
    desk.do(UPDATE, event_id=desk.events()[2].id, and_following=True, start_time="3pm")
    assert [event.start.hour for event in desk.events()] == [10, 10, 15, 15]
    new, old = (itip(mail).events[0] for mail in cyrus.smtp.mails)
    assert (new.start.hour, old["UID"], old.start.hour) == (15, "review", 10)
    assert (cyrus.mailed, smtp.mails) == ([("REQUEST", BOB)] * 2, [])


def test_a_card_from_before_the_servers_addresses_were_asked_is_carried_out(desk, cyrus, smtp):
    action = desk.propose(CREATE, **LUNCH, attendees=BOB)
    older = {name: it for name, it in action.effect.terms.items() if name != "server_addresses"}
    with desk.rig.service.write() as tx:
        effect = {"args": action.effect.args, "headline": action.effect.headline, "terms": older}
        action = tx.actions.update(tx.actions.get(action.id), effect=effect | {"warnings": []})
    assert load(action, desk.rig.service.now()).terms.server_addresses is None
    assert desk.rig.decide(action, "approve").status == "done"
    assert (cyrus.mailed, smtp.mails) == ([("REQUEST", BOB)], [])


@pytest.mark.slow
def test_xandikos_takes_every_kind_of_write_and_knows_no_address(open_desk, xandikos, smtp):
    user = xandikos.new_user()
    user.make_calendar("Work")
    desk = open_desk(caldav_url=user.url_with_login)
    anns = desk.add(entry(WEEKLY, *ANNS))
    desk.do("answer_invitation", event_id=anns, answer="accept")
    desk.do(CANCEL, event_id=anns, whole_series=True)
    desk.do(CREATE, **LUNCH, attendees=BOB, repeat="FREQ=DAILY;COUNT=3")
    first, second, _ = desk.events()
    desk.do(UPDATE, event_id=first.id, start_time="1pm")
    desk.do(CANCEL, event_id=second.id)
    assert desk.times() == ["01-08 13:00-14:00", "01-10 12:00-13:00"]
    assert delivered(smtp) == [*[("REPLY", ANN)] * 2, *[("REQUEST", BOB)] * 2, ("CANCEL", BOB)]
