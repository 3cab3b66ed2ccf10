"""A proposal that never became a card: who hears of it, and for how long."""

import pytest

from assistant.service.decisions import decide
from assistant.service.reading import queries
from assistant.service.requests import refusals
from assistant.service.requests.outcome import NOTHING, outcome
from assistant.service.requests.turn import Turn
from tests.support.meetings import ANNS, MINE, desk, entry, open_desk  # noqa: F401
from tests.support.model_server import call
from tests.support.rig import OWNER, Killed, codes
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail

FOREIGN = (
    "Event change for “Lunch” on Tuesday 12 January 2027 could not be proposed. "
    "Someone else organises this event, so only they can change it."
)


def move(event_id, to="2 hours later"):
    return call("update_calendar_event", event_id=event_id, start_time=to)


def three_events(desk):
    kinds = {"Review": MINE, "Lunch": ANNS, "Call": MINE}
    return [desk.add(entry(*it, uid=name, title=name), name=name) for name, it in kinds.items()]


def ask(desk, *steps):
    desk.model.script(supervisor=[TO_CALENDAR, "All moved."], calendar=[*steps, "Done."])
    return desk.rig.ask("Move them")


def messages(rig, request):
    return [each.message for each in refusals.of(rig.request(request))]


def test_one_of_three_moves_is_refused_and_the_other_cards_say_so(desk):
    rig, (review, lunch, phone) = desk.rig, three_events(desk)
    request = ask(desk, [move(review), move(lunch), move(phone, "4 hours later")])
    assert len(request.actions) == 2
    for card in (*request.actions, *queries.actions(rig.service).items):
        assert card.effect.warnings[-1].message == f"Part of this plan is missing: {FOREIGN}"

    first, second = request.actions
    approved = rig.record(first, "approve")
    undone = decide.undo(rig.service, first.id, approved.revision, OWNER)
    assert ("part_refused" in codes(approved), codes(undone).count("part_refused")) == (False, 1)
    for card in (undone, second):
        rig.decide(rig.action(card), "approve")
    assert messages(rig, request) == [FOREIGN]
    told = "Done: 2 event changes. Could not be proposed: 1 event change."
    assert outcome(rig.request(request)) == told


def test_a_replay_records_it_once(desk, monkeypatch):
    lunch, propose, tries = three_events(desk)[1], Turn.propose, []

    def die_after_the_first(*args, **keys):
        tries.append(args)
        try:
            return propose(*args, **keys)
        finally:
            if len(tries) == 1:
                raise Killed

    monkeypatch.setattr(Turn, "propose", die_after_the_first)
    with pytest.raises(Killed):
        ask(desk, move(lunch))
    desk.rig.clock.pass_(minutes=5)
    desk.rig.work()
    events = [each.event for each in desk.rig.history()]
    assert (len(tries), events.count("request.proposal_refused")) == (2, 1)


def test_a_later_move_of_another_event_is_no_correction(desk):
    review, lunch, _ = three_events(desk)
    assert messages(desk.rig, ask(desk, move(lunch), move(review))) == [FOREIGN]


def test_a_call_that_is_refused_again_is_told_once(desk):
    lunch = three_events(desk)[1]
    request = ask(desk, move(lunch), move(lunch, "3 hours later"))
    assert outcome(request) == f"{NOTHING} Could not be proposed: 1 event change."


def test_a_made_up_id_is_corrected_by_a_later_call_but_not_by_one_beside_it(desk):
    review, _, phone = three_events(desk)
    request = ask(desk, [move("nonsense"), move(review)], move(phone))
    assert messages(desk.rig, request) == [
        "Event change could not be proposed. There is no such event."
    ]
    desk.rig.decide(request.actions[0], "approve")
    assert messages(desk.rig, request) == []


def test_only_the_event_that_is_proposed_anew_is_corrected(desk):
    bad = [event(title=title, start_time="at teatime") for title in ("Tea", "Cake")]
    request = ask(desk, bad, event(title="Cake"))
    [left] = messages(desk.rig, request)
    assert left.startswith("Event “Tea” could not be proposed. Start: ")


def test_a_reply_to_no_mail_is_corrected_by_a_new_mail_with_its_text(desk):
    reply = call("reply_to_email", message_id="nonsense", body="Bring them.")
    desk.model.script(supervisor=[TO_EMAIL], email=[reply, mail()])
    request = desk.rig.ask("Remind bob@example.com")
    assert "request.proposal_refused" in [each.event for each in desk.rig.history()]
    assert (messages(desk.rig, request), codes(request.actions[0])) == ([], [])


def test_repeating_what_has_been_done_leaves_nothing_missing(desk):
    cancel = call("cancel_calendar_event", event_id=three_events(desk)[0])
    request = ask(desk, cancel, cancel)
    desk.rig.decide(request.actions[0], "approve")
    assert "no such event" in desk.model.last("calendar")
    assert outcome(desk.rig.request(request)) == "Done: 1 cancellation."


def test_a_full_stop_in_a_name_does_not_cut_the_reason_short(desk):
    desk.model.script(supervisor=[TO_EMAIL, "No."], email=[mail(to=["Dr. Nobody"]), "No."])
    [message] = messages(desk.rig, desk.rig.ask("Write to the doctor"))
    assert "“Dr. Nobody” is not in the address book" in message
