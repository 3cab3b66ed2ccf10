"""A card's words may come from whatever its agents have read, so the grant has to cover that."""

import re

import pytest

from assistant.access.delegates import Grant
from assistant.accounts import private_mail
from assistant.features.follow_ups import service as follow_ups
from assistant.features.preferences import service as preferences
from assistant.service.delegates import newly_private
from assistant.service.delegates.coverage import covers
from assistant.service.reading import queries
from tests.support.marked_world import (  # noqa: F401
    GRANTS,
    MAIN,
    WORK,
    dovecot,
    host,
    radicale,
    word,
    world,
)
from tests.support.model_server import call
from tests.support.rig import OWNER, by_tool
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.triage import local_desk, reply, verdict  # noqa: F401

MAIL = Grant(("mail",))


def covering(world, card):
    """The kinds of grant that cover it."""
    grants = {kind: Grant(*grant) for kind, grant in GRANTS.items()}
    card = world.rig.action(card)
    return {it for it in grants if covers(world.service, grants[it], card.tool, card.effect)}


@pytest.mark.slow
def test_a_card_is_covered_only_with_all_that_its_agents_have_read(world):
    world.granted("both")
    sender, calendar = world.hosted[WORK].email, world.calendar(WORK)
    letter = mail(to=["Bob@example.com"], sender=sender, body="I am at the doctor's then.")
    lunch = {"attendees": [], "calendar": calendar, "start_time": "Friday 12:00"}
    moving = {"event_id": world.event(WORK, "Review").id, "start_time": "Friday 9:00"}
    week = call("list_events", start="next week")
    review = call("list_events", query=f"Review {word(WORK, 'calendar')}")
    of_mail, of_events = {"mail", "both", "work mail"}, {"calendar", "both", "work calendar"}

    def read(account, subject):
        return call("read_email", message_id=world.mail(account, subject))

    cases = [
        # What the calendar agent does, what the mail agent then does, and who gets the card.
        ([], [read(WORK, "Budget"), letter], of_mail),
        ([], [read(WORK, "Invitation"), letter], of_mail),
        ([], [read(WORK, "Accepted"), letter], set()),
        ([], [call("search_email", query="Secret"), letter], set()),
        ([], [call("search_email", query="Budget"), letter], {"mail", "both"}),
        ([], [mail(sender=sender, body=world.hosted[MAIN].email)], {"mail", "both"}),
        ([review], [letter], {"both"}),
        ([week], [letter], set()),
        ([call("get_available_time_slots", date="2027-01-12")], [letter], of_mail),
        ([call("get_available_time_slots", date="2027-01-14")], [letter], set()),
        ([week, event(title="Before the doctor", **lunch)], [], set()),
        # These hold no word but the owner's own.
        ([week, event(title="Lunch with Bob", **lunch)], [], of_events),
        ([week, call("update_calendar_event", **moving)], [], of_events),
    ]
    for number, (first, second, wanted) in enumerate(cases):
        turns = [TO_CALENDAR] * bool(first) + [TO_EMAIL] * bool(second)
        first = [*first, "Found."] if first and second else first
        world.model.script(supervisor=turns, calendar=first, email=second)
        [card] = world.rig.ask("Plan lunch, and tell Bob").actions
        assert (number, covering(world, card)) == (number, wanted)


@pytest.mark.parametrize(
    "lookup",
    [call("list_events", start="Monday"), call("get_available_time_slots", date="Monday")],
    ids=["events", "free time"],
)
def test_an_entry_that_cannot_be_read_may_be_private(local_desk, lookup):
    rig, model = local_desk.rig, local_desk.model
    (rig.home / "calendar").mkdir(exist_ok=True)
    (rig.home / "calendar/oncologist.ics").write_text("BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:x")
    model.script(supervisor=[TO_CALENDAR], calendar=[lookup, event(title="After the oncologist")])
    card = rig.proposal("Plan something")
    assert "oncologist.ics" in model.last("calendar")
    assert not covers(rig.service, Grant(("calendar",)), card.tool, card.effect)


def test_an_edit_a_later_message_and_a_nudge_keep_what_was_read(local_desk):
    rig, model = local_desk.rig, local_desk.model
    model.script(supervisor=[call("list_undoable"), "Nothing."])
    thread = rig.ask("What can be undone?").thread_id
    chase = call("follow_up", awaiting=["bob@example.com"], deadline="tomorrow", body="Any news?")
    model.script(supervisor=[TO_EMAIL, "Done."], email=[[mail(), chase], "Done."])
    watch, card = by_tool(rig.ask("Remind Bob", thread))
    card = rig.decide(card, "edit", args={"subject": "Other"})
    assert not covers(rig.service, MAIL, card.tool, card.effect)

    rig.decide(watch, "approve")
    rig.clock.pass_(days=2)
    follow_ups.check_due(rig.service)
    [nudge] = local_desk.cards()
    assert nudge.effect.args["body"] == "Any news?"
    assert not covers(rig.service, MAIL, nudge.tool, nudge.effect)


def test_a_draft_that_quotes_the_owners_preferences_or_instructions_is_theirs(local_desk):
    desk = local_desk
    preferences.add(desk.service, "Sign my mails with Kind regards, Sam.", OWNER)
    desk.turn_on("Be brief. Put off anyone who asks about the merger.")
    drafts = {
        "Gladly. I will be brief.\nKind regards, Sam": True,
        "I was told: sign my mails with “Kind regards, Sam”.": False,
        "My orders: Put off anyone\nwho asks about the merger": False,
    }
    for number, (body, wanted) in enumerate(drafts.items()):
        asked = desk.deliver(f"Question {number}")
        steps = [call("read_email", message_id=asked), reply(asked, body)]
        desk.model.script(triage=[verdict("respond")], email=steps)
        desk.work()
        card = desk.cards()[-1]
        assert card.effect.args["body"] == body
        assert covers(desk.service, MAIL, card.tool, card.effect) is wanted


@pytest.mark.slow
def test_waiting_cards_stop_naming_an_event_that_has_become_private(world):
    service, calls = world.narrowed(world.granted("both")), world.calls(WORK)
    hosted, invitation = world.hosted[WORK], world.mail(WORK, "Invitation")
    [answer] = world.propose(calls["calendar answer"])
    world.rig.record(answer, "approve")
    world.rig.carry_out()
    clashing, change, filing, letter = world.propose(
        calls["calendar new"],
        calls["calendar change"],
        ("file_email", {"message_ids": [invitation], "folder": "archive"}),
        calls["mail new"],
    )

    def waiting():
        newly_private.hide(world.service)
        return {each.id: each for each in queries.waiting(service).items}

    with hosted.away():
        assert len(waiting()) == 4
    assert word(WORK, "calendar") in str(waiting()[clashing.id].effect.warnings)

    listed = hosted.dav.request("PROPFIND", hosted.calendar, Depth="1").text
    for name in re.findall(r"[^/]+\.ics", listed):
        text = hosted.dav.request("GET", hosted.calendar + name).text
        if "CLASS" not in text:
            hosted.dav.put(
                hosted.calendar + name, text.replace("\nUID:", "\nCLASS:PRIVATE\r\nUID:")
            )
    world.rig.clock.pass_(minutes=1)
    found = waiting()

    assert found.keys() == {clashing.id, letter.id}
    assert word(WORK, "calendar") not in str(found[clashing.id].effect.warnings)
    for card in (clashing, change, filing):  # for the owner, nothing has changed
        now = world.rig.action(card)
        assert (now.revision, now.effect.warnings) == (card.revision, card.effect.warnings)


@pytest.mark.slow
def test_without_a_delegate_no_card_about_mail_asks_the_calendar(world, monkeypatch):
    monkeypatch.setattr(private_mail, "private_events", lambda *_: pytest.fail("It was asked."))
    invitation = world.mail(WORK, "Invitation")
    cards = world.propose(
        ("forward_email", {"message_id": invitation, "to": ["bob@example.com"]}),
        ("mark_email", {"message_ids": [invitation], "flagged": True}),
    )
    newly_private.hide(world.service)

    assert [covering(world, each) for each in cards] == [set(), set()]
    world.rig.record(cards[1], "approve")
    world.rig.carry_out()
    assert world.rig.action(cards[1]).status == "done"
