"""The card that offers times, and what an approval of it does."""

from dataclasses import replace

import pytest

from assistant.accounts.calendars.changes import Author, Cancel, Details, Update
from assistant.actions import load
from assistant.features.meetings import progress
from assistant.features.meetings import service as meetings
from assistant.features.meetings.arrange_meeting import ArrangeMeeting
from assistant.ledger import offers
from assistant.service.decisions import review, setbacks
from assistant.service.requests import submit
from tests.support.offers import ANN, BOB, TIMES, picks
from tests.support.rig import OWNER, at_fault
from tests.support.rules_and_tokens import add_rule

ARGS = {"title": "Talk", "attendees": [ANN], "start": "next week", "body": "Which?"}


def times(host, card):
    return [host.when(start) for start, _ in shown(host, card).terms.offer.spans]


def shown(host, card):
    return load(host.rig.action(card), host.rig.service.now())


def look(host, **changes):
    service = host.rig.service
    kind = ArrangeMeeting.resolve(ARGS | changes, service.now(), service.accounts)
    return review.look(service, kind)[0]


def test_the_card_shows_the_mail_as_it_goes_with_the_holds_the_nudge_and_the_lapse(host):
    host.rig = host.open_rig(name="Mia Ray", signature="Mia Ray\nAcme")
    card = host.card(body="Hi Ann,\n\nWould one of these suit you?\n\nBest,\nMia")
    preview = shown(host, card).preview(host.rig.service.now())
    assert preview.text == (
        "Hi Ann,\n\nWould one of these suit you?\n\n"
        "1. Monday 11 January 2027, 09:00–10:00 (Berlin)\n"
        "2. Tuesday 12 January 2027, 12:00–13:00 (Berlin)\n"
        "3. Wednesday 13 January 2027, 09:00–10:00 (Berlin)\n\n"
        "Best,\nMia Ray\nAcme"
    )
    facts = {fact.label: fact.text for fact in preview.facts}
    assert facts["Hold 2"] == "Tuesday 12 January 2027, 12:00–13:00"
    assert facts["Holds lapse"].startswith("Wednesday 13 January 2027, 09:00.")
    assert "Does one of these times suit you?" in facts["If no answer"]
    assert (host.holds, host.offers) == ([], [])

    receipt = host.approve(card).receipt
    assert receipt.summary == f"Times held: 3. Sent “Kick-off” to {ANN}."
    assert host.smtp.mails[0].get_content().replace("\r\n", "\n").strip() == preview.text
    assert host.holds == TIMES
    assert all(it.busy and it.tentative and not it.attendees for it in host.rig.events())


def test_a_guests_own_hours_and_clock_are_used(host):
    host.place_ann("America/New_York")
    assert (
        "1. Monday 11 January 2027, 15:00–15:30 (Berlin)\n"
        "   = Monday 11 January 2027, 09:00–09:30 (New York)\n"
    ) in look(host).letter().body


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ({"start": "today"}, ["Wed 06 12:00", "Wed 06 14:30", "Wed 06 16:30"]),
        ({"start": "today", "end": "Monday"}, ["Thu 07 09:00", "Fri 08 12:00", "Mon 11 09:00"]),
        ({"start": "Friday"}, ["Fri 08 09:00", "Fri 08 12:00", "Fri 08 14:30"]),
        ({"start": "Friday 4pm", "end": "5pm", "duration_minutes": 45}, ["Fri 08 16:00"]),
    ],
)
def test_times_are_spread_and_leave_time_to_answer(host, span, expected):
    assert [host.when(each) for each in look(host, **span).terms.offer.times] == expected


@pytest.mark.parametrize(
    ("changes", "field"),
    [
        ({"start": "Saturday"}, "start"),
        ({"start": "2026-12-01"}, "end"),
        ({"start": "2028-06-01"}, "start"),
        ({"start": "2027-01-20", "end": "2027-01-12"}, "end"),
        ({"attendees": ["me@example.org"]}, "attendees"),
        ({"attendees": [f"guest{n}@example.com" for n in range(11)]}, "attendees"),
        ({"duration_minutes": 0}, "duration_minutes"),
        ({"duration_minutes": 600}, "start"),
    ],
)
def test_what_cannot_be_offered_is_refused(host, changes, field):
    with at_fault(field):
        look(host, **changes)


def test_times_on_a_card_or_on_hold_are_offered_to_nobody_else(host):
    host.send()
    waiting = host.card(attendees=[BOB])
    third = [host.when(each) for each in look(host, duration_minutes=60).terms.offer.times]
    assert len({*TIMES, *times(host, waiting), *third}) == 9


def test_of_two_cards_that_are_made_at_once_the_second_is_sent_back_to_the_model(host):
    second = look(host, attendees=[BOB])
    first = host.card()
    service = host.rig.service
    with service.ledger.read() as tx, at_fault("start"):
        list(second.check(tx, tx.requests.get(first.request_id), service.accounts))


def test_two_cards_that_share_times_and_are_approved_at_once_do_not_both_offer_them(host):
    one, other = host.card(), host.card(attendees=[BOB])
    offer = {**other.effect.terms["offer"], "times": one.effect.terms["offer"]["times"]}
    with host.rig.ledger.write() as tx:
        effect = replace(other.effect, terms={**other.effect.terms, "offer": offer})
        other = tx.actions.move(other, other.status, OWNER, effect=effect)
    for card in (one, other):
        host.rig.record(card, "approve")
    while host.rig.carry_out():
        pass
    [back] = host.cards
    assert (host.holds, len(host.smtp.mails)) == (TIMES, 1)
    assert not {*times(host, back)} & {*TIMES}


def test_the_times_stay_through_an_edit_and_a_wait(host):
    card = host.card()
    host.add("Earlier", "2027-01-08T09:00", "2027-01-08T10:00")
    host.rig.clock.pass_(days=1)
    done = host.approve(card, "edit", args={"body": "Which suits?", "title": "Start"})
    assert (done.status, host.holds) == ("done", TIMES)
    assert host.smtp.mails[0]["Subject"] == "Start"


@pytest.mark.parametrize("cause", ["taken", "passed"])
def test_a_time_that_is_lost_brings_the_card_back_with_another(host, cause):
    card = host.card()
    if cause == "taken":
        host.add("Dentist", "2027-01-11T09:00", "2027-01-11T17:00")
    else:
        host.rig.clock.pass_(days=5, hours=8)
    back = host.approve(card)
    assert (back.status, host.holds, host.smtp.mails) == ("pending", [], [])
    assert times(host, back) == [*TIMES[1:], "Thu 14 12:00"]
    assert host.approve(back).status == "done"


def test_a_refused_mail_leaves_no_hold_and_can_be_proposed_again(host):
    host.smtp.refuse[ANN] = "550 No such user"
    failed = host.approve(host.card())
    assert (failed.status, host.holds, host.offer.status) == ("partial", [], "dropped")

    again = setbacks.propose_again(
        host.rig.service, failed.id, failed.revision, {"attendees": [BOB]}, OWNER
    )
    assert host.approve(again).status == "done"
    assert (host.holds, host.offer.guests, host.offer.status) == (TIMES, [BOB], "open")


def test_a_mail_that_reaches_only_some_is_proposed_again_for_the_rest_without_new_holds(host):
    host.smtp.refuse[BOB] = "550 Mailbox full"
    partial = host.approve(host.card(attendees=[ANN, BOB]))
    assert host.offer.doubts == [f"The server refused your mail for {BOB}."]
    host.smtp.refuse.clear()
    rest = setbacks.propose_again(host.rig.service, partial.id, partial.revision, {}, OWNER)
    host.approve(rest)
    first, second = host.smtp.mails
    assert (second["To"], second.get_content()) == (BOB, first.get_content())
    assert host.holds == TIMES


@pytest.mark.parametrize("how", ["cancel the request", "call it off", "wait a week"])
def test_an_offer_that_ends_while_its_mail_is_put_off_sends_nothing_and_keeps_no_hold(host, how):
    host.smtp.faults.append("451 Try later")
    card = host.approve(host.card())
    assert (card.status, host.holds) == ("approved", TIMES)
    if how == "cancel the request":
        submit.cancel(host.rig.service, card.request_id, OWNER)
    elif how == "call it off":
        meetings.cancel(host.rig.service, host.offer.id, OWNER)
    host.rig.clock.pass_(days=7 if how == "wait a week" else 1)
    host.rig.carry_out()
    host.look()
    assert (host.rig.action(card).status, host.holds, host.smtp.mails) == ("partial", [], [])


@pytest.mark.parametrize(
    "change",
    [{"title": "Call with Ann"}, {"location": "Room 2"}, {"description": "Mine"}, {"moved": True}],
)
def test_a_hold_that_the_owner_has_changed_is_left_and_one_they_deleted_is_no_error(host, change):
    host.send()
    calendar, author = (
        host.rig.service.accounts.calendar,
        Author.of(host.rig.service.accounts.owner),
    )
    changed, deleted, _ = (calendar.find(each.id) for each in host.rig.events())
    event = changed.event
    details = Details(event.title, event.start, event.end, description=event.description)
    change = {"start": event.start.replace(hour=8)} if "moved" in change else change
    update = Update(author, changed.target, replace(details, **change))
    calendar.apply(update, "mine", changed.version, lambda: None)
    calendar.apply(Cancel(author, deleted.target), "mine", deleted.version, lambda: None)

    meetings.cancel(host.rig.service, host.offer.id, OWNER)
    host.look()
    progress.release_strays(host.rig.service)
    assert [each.id for each in host.rig.events()] == [event.id]
    assert (host.offer.due_at, host.bulletins) == (None, {})


@pytest.mark.parametrize(
    ("email", "restored", "holds"),
    [
        ("partner@example.org", True, TIMES),
        ("me@example.org", False, TIMES),
        ("me@example.org", True, []),
    ],
)
def test_holds_of_an_unknown_offer_are_released_only_by_their_owner_and_after_a_restore(
    host, email, restored, holds
):
    host.send()
    host.send(attendees=[BOB], start="1 February", end="")
    with host.rig.ledger.write() as tx:
        tx.connection.exec_driver_sql("DELETE FROM offers WHERE guests LIKE '%ann%'")
        if restored:
            offers.note_restore(tx)
    progress.release_strays(host.open_rig(email=email).service)
    assert host.holds[:-3] == holds


def test_the_calendar_of_an_owner_who_has_offered_nothing_is_not_swept(host):
    service = host.rig.service
    progress.release_strays(replace(service, accounts=replace(service.accounts, calendar=None)))


def test_no_standing_rule_approves_an_offer_or_its_booking(host):
    add_rule(host.rig, "mail", "Mail", addresses="example.com")
    add_rule(host.rig, "events", "Events")
    host.send()
    [booking] = host.answer(reading=picks(1))
    host.rig.work()
    assert (host.rig.action(booking).status, len(host.smtp.mails)) == ("pending", 1)
