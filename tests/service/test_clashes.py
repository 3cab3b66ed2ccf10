"""Warnings that would change a decision, and no others. It is Wednesday 6 January 2027."""

from dataclasses import asdict, replace
from itertools import permutations

import pytest

from assistant.accounts.calendars.changes import Details
from assistant.actions.calendar.time_warnings import outside_hours
from assistant.ledger.records import Caution
from assistant.service.decisions import plans
from assistant.service.reading.inbox import Plan
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.meetings import ANNS, MINE, WEEKLY, any_desk, desk, entry, open_desk  # noqa: F401
from tests.support.model_server import call
from tests.support.rig import OWNER, codes
from tests.support.scripts import TO_CALENDAR

CREATE, UPDATE, CANCEL = (f"{verb}_calendar_event" for verb in ("create", "update", "cancel"))
AT_TEN = {"title": "Call", "start_time": "12 January 10am"}


def add(desk, title, hour, *lines):
    start, end = (f"20270112T{each:02}00" for each in (hour, hour + 1))
    return desk.add(entry(*lines, uid=title, title=title, start=start, end=end), name=title)


def plan(desk, *calls):
    """The cards, in the order of the calls."""
    desk.model.script(supervisor=[TO_CALENDAR, "Done."], calendar=[list(calls), "Done."])
    return sorted(desk.rig.ask("See to it").actions, key=lambda it: (it.tool, str(it.effect.args)))


def approve_all(rig, actions):
    plans.approve_all(rig.service, {each.id: each.revision for each in actions}, OWNER)
    rig.work()
    return [rig.action(each) for each in actions]


def test_many_clashes_are_one_line_and_one_that_goes_voids_no_approval(desk):
    add(desk, "Stand-up", 9, "RRULE:FREQ=DAILY")
    for hour in range(10, 15):
        add(desk, f"E{hour}", hour)
    weekly = {"start_time": "12 January 9am", "end_time": "4pm", "repeat": "FREQ=WEEKLY;COUNT=21"}
    action = desk.propose(CREATE, title="Workshop", **weekly)
    assert [each.message for each in action.effect.warnings] == [
        "Clashes with “Stand-up”, Tuesday 12 January 2027, 09:00–10:00, and 20 more occurrences; "
        "“E10”, Tuesday 12 January 2027, 10:00–11:00; “E11”, Tuesday 12 January 2027, 11:00–12:00; "
        "and 3 more events."
    ]
    next((desk.rig.home / "calendar").rglob("E14*")).unlink()
    assert desk.rig.decide(action, "approve").status == "done"


def test_a_clash_that_leaves_the_summary_as_it_was_still_sends_the_card_back(desk):
    for hour in range(9, 13):
        add(desk, f"E{hour}", hour)
    action = desk.propose(CREATE, title="Workshop", start_time="12 January 9am", end_time="4pm")
    next((desk.rig.home / "calendar").rglob("E12*")).unlink()
    add(desk, "New", 14)
    assert desk.rig.decide(action, "approve").status == "pending"


def test_an_older_card_with_a_line_for_each_clash_is_carried_out(desk):
    add(desk, "A", 10), add(desk, "B", 11)
    action = desk.propose(CREATE, **AT_TEN, end_time="2 hours")
    lines = tuple(Caution("clash", f"Clashes with {it.named}.") for it in action.effect.clashes)
    older = asdict(replace(action.effect, warnings=lines))
    del older["clashes"]
    with desk.rig.service.write() as tx:
        tx.actions.update(action, effect=older)
    assert desk.rig.decide(action, "approve").status == "done"


@pytest.mark.parametrize(
    ("tool", "args", "lines", "warned"),
    [
        (CANCEL, {}, (), []),
        (CANCEL, {"whole_series": True}, (WEEKLY,), []),
        (UPDATE, {"start_time": "3pm"}, (), []),
        (UPDATE, {"start_time": "3pm", "whole_series": True}, (WEEKLY,), []),
        ("answer_invitation", {"answer": "decline"}, ANNS, []),
        (UPDATE, {"start_time": "10:30"}, (), ["clash"]),
        (UPDATE, {"title": "Renamed"}, (), ["clash"]),
    ],
)
def test_an_event_that_the_plan_takes_out_of_the_way_is_no_clash(desk, tool, args, lines, warned):
    review = add(desk, "Review", 10, *lines)
    actions = plan(desk, call(CREATE, **AT_TEN), call(tool, event_id=review, **args))
    assert [codes(each) for each in actions if each.tool == CREATE] == [warned]
    if not warned:
        done = approve_all(desk.rig, actions)
        assert [(each.status, codes(each)) for each in done] == [("done", [])] * 2


def pushed_back(desk):
    """Cards that move A onto B, B onto C, and C to a free hour."""
    ids = [add(desk, title, hour) for title, hour in zip("ABC", (13, 14, 15), strict=True)]
    actions = plan(desk, *(call(UPDATE, event_id=it, start_time="1 hour later") for it in ids))
    return sorted(actions, key=lambda action: action.effect.headline)


def test_of_a_chain_of_moves_none_goes_before_its_time_is_free(desk):
    actions = [desk.rig.record(action, "approve") for action in pushed_back(desk)]
    for order in permutations(range(3)):
        _, b, c = ordered = [replace(it, seq=seq) for it, seq in zip(actions, order, strict=True)]
        assert [action.awaited(ordered) for action in ordered] == [[b, c], [c], []]
    desk.rig.work()
    assert [(it.title, it.start.hour) for it in desk.events()] == [("A", 14), ("B", 15), ("C", 16)]


def test_a_chain_whose_end_is_blocked_books_nothing_twice(desk):
    actions = pushed_back(desk)
    add(desk, "New", 16)
    assert [each.status for each in approve_all(desk.rig, actions)] == ["pending"] * 3
    assert [event.start.hour for event in desk.events()] == [13, 14, 15, 16]


def test_a_card_that_waits_by_way_of_another_names_the_one_to_decide(desk):
    rig, (a, b, c) = desk.rig, pushed_back(desk)
    assert [rig.decide(each, "approve").status for each in (a, b)] == ["approved"] * 2
    request = rig.request_of(a)
    assert not request.under_way
    assert Plan(request, None, {}).holder_of(rig.action(a)).id == c.id
    rig.decide(rig.action(c), "approve")
    assert [event.start.hour for event in desk.events()] == [14, 15, 16]


@pytest.mark.parametrize("people", [MINE, ANNS])
def test_several_occurrences_of_a_series_take_one_approval(any_desk, smtp, people):
    desk = any_desk
    add(desk, "Review", 10, WEEKLY, *people)
    first, second, third, _ = (event.id for event in desk.events())
    change = {"start_time": "3pm"} if people is MINE else {"reminders": [5]}
    calls = [call(CANCEL, event_id=first), call(CANCEL, event_id=second)]
    actions = plan(desk, *calls, call(UPDATE, event_id=third, **change))
    assert [each.status for each in approve_all(desk.rig, actions)] == ["done"] * 3
    hour, mails = (15, 3) if people is MINE else (10, 2)
    assert [(it.start.day, it.start.hour) for it in desk.events()] == [(26, hour), (2, 10)]
    assert len(smtp.mails) == mails


def test_a_card_comes_back_if_its_plan_has_changed_its_own_occurrence(desk):
    first = add(desk, "Review", 10, WEEKLY)
    rename = call(UPDATE, event_id=first, title="Audit", whole_series=True)
    cancel, update = plan(desk, rename, call(CANCEL, event_id=desk.events()[1].id))
    assert [desk.rig.decide(it, "approve").status for it in (update, cancel)] == ["done", "pending"]


def test_events_can_swap_their_times(desk):
    first, second = add(desk, "A", 10), add(desk, "B", 11)
    swap = (
        call(UPDATE, event_id=first, start_time="11am"),
        call(UPDATE, event_id=second, start_time="10am"),
    )
    actions = plan(desk, *swap)
    assert [codes(each) for each in actions] == [[], []]
    assert [each.status for each in approve_all(desk.rig, actions)] == ["done", "done"]
    assert [event.title for event in desk.events()] == ["B", "A"]


def test_a_swap_does_not_begin_while_half_of_it_can_be_undone(open_desk):
    desk = open_desk(undo_seconds=30)
    alone, meeting = add(desk, "A", 10), add(desk, "B", 11, *MINE)
    calls = (
        call(UPDATE, event_id=e, start_time=at) for e, at in ((alone, "11am"), (meeting, "10am"))
    )
    actions = plan(desk, *calls)
    assert [each.status for each in approve_all(desk.rig, actions)] == ["approved"] * 2
    desk.rig.clock.pass_(seconds=31)
    desk.rig.work()
    assert [(event.title, event.start.hour) for event in desk.events()] == [("B", 10), ("A", 11)]


@pytest.mark.parametrize(
    ("decision", "status", "titles"),
    [("approve", "done", ["Call"]), ("reject", "pending", ["Review"])],
)
def test_a_card_approved_alone_waits_for_the_one_that_frees_its_time(
    desk, decision, status, titles
):
    rig, review = desk.rig, add(desk, "Review", 10)
    cancel, create = plan(desk, call(CREATE, **AT_TEN), call(CANCEL, event_id=review))
    assert rig.decide(create, "approve").status == "approved"
    rig.decide(rig.action(cancel), decision)
    create = rig.action(create)
    assert (create.status, [event.title for event in desk.events()]) == (status, titles)
    if decision == "reject":
        assert codes(create) == ["clash", "plan_changed"]
        assert rig.decide(create, "approve").status == "done"


def test_a_card_comes_back_if_the_one_that_frees_its_time_is_withdrawn(desk):
    rig, review = desk.rig, add(desk, "Review", 10)
    _, create = plan(desk, call(CREATE, **AT_TEN), call(CANCEL, event_id=review))
    rig.decide(create, "approve")
    desk.model.steps.clear()
    desk.model.script(supervisor=["Hello."])
    rig.ask("Something else", create.thread_id)
    assert (rig.action(create).status, codes(rig.action(create))) == ("pending", ["clash"])


def test_only_a_guest_who_is_new_to_the_event_is_warned_of(desk):
    guests = ("ORGANIZER:mailto:me@example.org", "ATTENDEE:mailto:old@far.example")
    event_id = desk.add(entry(*guests, start="20271012T1000", end="20271012T1100"))
    action = desk.propose(
        UPDATE, event_id=event_id, attendees=["old@far.example", "new@far.example"]
    )
    assert [each.about for each in action.effect.warnings] == ["new@far.example"]
    assert codes(desk.propose(CANCEL, event_id=event_id)) == []


@pytest.mark.parametrize(
    ("organizer", "warned"), [("me@example.org", []), ("spam@far.example", ["new_recipient"])]
)
def test_a_guest_is_known_from_the_owners_meetings_and_not_from_a_strangers(
    desk, organizer, warned
):
    add(desk, "Review", 14, f"ORGANIZER:mailto:{organizer}", "ATTENDEE:mailto:old@far.example")
    assert codes(desk.propose(CREATE, **AT_TEN, attendees=["old@far.example"])) == warned


@pytest.mark.parametrize(("calendar", "warned"), [("Family", []), ("Work", ["outside_hours"])])
def test_working_hours_do_not_apply_to_a_private_calendar(desk, calendar, warned):
    for name in ("Family", "Work"):
        (desk.rig.home / "calendar" / name).mkdir(parents=True)
    action = desk.propose(CREATE, title="Zoo", start_time="Saturday 11am", calendar=calendar)
    assert codes(action) == warned


def test_working_hours_apply_to_an_only_calendar_whatever_its_name(rig):
    saturday = rig.service.now().replace(day=9)
    zoo = Details("Zoo", saturday, saturday.replace(hour=12))
    [warning] = outside_hours(zoo, rig.service.accounts.owner, "Personal", ["Personal"])
    assert warning.code == "outside_hours"
