"""A delegate's request among two real accounts, in which every text is marked."""

import pytest

from assistant.features.preferences import service as preferences
from assistant.service.reading import queries
from tests.support.delegated import SUPERVISOR, Helper, heard
from tests.support.inbox import received
from tests.support.marked_world import (  # noqa: F401
    GRANTS,
    MAIN,
    OWNERS,
    PRIVATE,
    WORK,
    dovecot,
    host,
    leaks,
    radicale,
    word,
    world,
)
from tests.support.model_server import call
from tests.support.rig import OWNER, codes
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail

pytestmark = pytest.mark.slow
ACCOUNTS = (MAIN, WORK)
READERS = ("read_email", "read_thread")


def helper(world, name, *areas, **more):
    world.model.prompts["supervisor"] = SUPERVISOR
    world.model.received.clear()
    return Helper(world.rig, name, *areas, **more)


def calendar_calls(world):
    """Every lookup, and changes that name what is hidden."""
    hidden = [world.event(account, it).id for account in ACCOUNTS for it in ("Therapy", "Standup")]
    secrets = [world.mail(account, "Secret") for account in ACCOUNTS]
    return [
        call("list_events", start="next week"),
        call("list_events", query="Therapy"),
        call("list_events", calendar="No such"),
        call("get_available_time_slots", date="next week"),
        call("find_contact", name="Bob"),
        event(calendar="No such"),
        *(call("cancel_calendar_event", event_id=each) for each in hidden),
        *(call("answer_invitation", message_id=each, answer="accept") for each in secrets),
    ]


def mail_calls(world):
    subjects = ("Budget", "Secret", "Accepted")
    ids = {it: [world.mail(account, it) for account in ACCOUNTS] for it in subjects}
    return [
        call("search_email"),
        call("search_email", needs_reply=True),
        call("search_email", query="nothing", account="none"),
        call("find_contact", name="Bob"),
        mail(sender="nobody@example.com"),
        *(call(tool, message_id=each) for tool in READERS for it in ids.values() for each in it),
        *(call("read_attachment", attachment_id=f"{each}.1") for each in ids["Budget"]),
        *(call("forward_email", message_id=each, to=["a@example.com"]) for each in ids["Secret"]),
    ]


def test_no_lookup_and_no_refusal_tells_of_more_than_the_grant(world):
    preferences.add(world.service, OWNERS, OWNER)
    world.make_cards()
    for label, (areas, account) in GRANTS.items():
        pat = helper(world, label, *areas, account=account or "")
        steps = {"calendar": (TO_CALENDAR, calendar_calls), "mail": (TO_EMAIL, mail_calls)}
        world.model.script(supervisor=[[steps[area][0] for area in areas], "Done."])
        for area in areas:
            world.model.script(**{area.replace("mail", "email"): [steps[area][1](world), "Done."]})
        request = pat.ask("Look at everything")
        assert (label, request.status, request.actions) == (label, "done", ())
        assert (label, leaks(pat.delegate.grant, heard(world.model))) == (label, set())
        for area in areas:
            assert word(account or WORK, area) in heard(world.model)
        if "calendar" not in areas:
            assert "in your calendar" not in heard(world.model)


def test_cards_go_by_the_grants_account_and_do_not_come_back(world):
    pat, model = helper(world, "Pat", "calendar", "mail", account=WORK), world.model
    clashing = event(start_time="2027-01-12 14:00", attendees=["Bob"])
    offer = {"title": "Kick-off", "attendees": ["Bob"], "start": "2027-01-18", "body": "When?"}
    named = event(
        title="Lunch", attendees=[], calendar=f"plans {word(WORK)}", start_time="Friday 12:00"
    )
    moving = call("update_calendar_event", event_id=world.event(WORK, "Review").id, location="B")
    filing = call("file_email", search={"query": "News"}, folder="archive")
    reply = call("reply_to_email", message_id=world.mail(WORK, "Budget"), body="Yes")
    model.script(
        supervisor=[[TO_CALENDAR, TO_EMAIL], "Done."],
        calendar=[[clashing, named, moving, call("arrange_meeting", **offer)], "Done."],
        email=[[mail(to=["Bob"]), reply, filing], "Done."],
    )
    request = pat.ask("See to it all")
    [clash] = [it for it in request.actions if it.effect.args.get("title") == "Design review"]
    assert PRIVATE in str(clash.effect.warnings)  # the owner is warned
    for card in request.actions:
        pat.record(card, "approve")
    world.rig.work()
    assert [each.status for each in world.rig.request(request).actions] == ["done"] * 7
    assert (len(world.hosted[WORK].smtp.mails), world.hosted[MAIN].smtp.mails) == (5, [])
    assert world.event(WORK, "Design review")
    model.script(supervisor=[call("list_undoable"), call("take_back"), "Undone."])
    reverses = pat.ask("Undo that", request.thread_id).actions
    assert reverses
    for card in reverses:
        pat.decide(card, "approve")
    assert not leaks(pat.delegate.grant, heard(model))


def test_writing_samples_and_the_sender_come_from_the_grants_account_alone(world):
    for account, day in ((WORK, 4), (MAIN, 5)):  # for the owner, the later one would count
        hosted, date = world.hosted[account], f"{day} Jan 2027 10:00:00 +0100"
        headers = {"From": hosted.email, "To": "ann@example.com", "Date": date}
        sent = received(f"Dear Ann, {word(account, 'mail')}", **headers)
        hosted.mail.put(sent.as_bytes(), "Sent")
    pat = helper(world, "Pat", "mail", account=WORK)
    task = call("manage_email", request="Write to ann@example.com")
    world.model.script(supervisor=[task], email=[mail(to=["ann@example.com"])])
    [card] = pat.ask("Write to ann@example.com").actions
    assert card.effect.terms["sender"] == world.hosted[WORK].email
    assert f"Dear Ann, {word(WORK, 'mail')}" in heard(world.model)
    assert not leaks(pat.delegate.grant, heard(world.model))


def test_an_edit_that_leaves_the_grant_and_an_account_that_is_away_are_not_told(world):
    pat, model = helper(world, "Pat", "calendar", "mail", account=WORK), world.model
    model.script(supervisor=[TO_EMAIL, "Done."], email=[mail(), "Done."])
    [card] = pat.ask("Remind Bob").actions
    edit = {"sender": world.hosted[MAIN].email, "subject": OWNERS, "body": OWNERS}
    card = world.rig.decide(card, "edit", args=edit)
    card = world.rig.decide(card, "approve") if card.status == "pending" else card
    assert card.status == "done"
    assert "It has left the grant" in model.last("email")

    looks = [call("list_events", start="next week"), event(attendees=[], final=True)]
    model.script(supervisor=[TO_CALENDAR, "Done."], calendar=[looks, "Done."])
    with world.hosted[MAIN].away():
        [card] = pat.ask("Book it", card.thread_id).actions
        assert "account_missing" in codes(card)
        pat.decide(card, "reject")
    seen = queries.conversation(world.narrowed(pat.delegate), card.thread_id)
    assert not leaks(pat.delegate.grant, heard(model), seen)

    model.script(supervisor=[TO_CALENDAR], calendar=[looks[0], looks[1]])
    with world.hosted[WORK].away():
        request = pat.ask("Book it")
    assert request.status == "failed"
    assert "could not be read" in model.last("calendar")
    assert "127.0.0.1" in request.error
    assert "127.0.0.1" not in heard(model) + repr(
        queries.request(world.narrowed(pat.delegate), request.id)
    )
