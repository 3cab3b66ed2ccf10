"""The cards that follow from others: what is left to send, bookings, reverses and cancellations."""

from email.utils import format_datetime

import pytest

from assistant.actions.kind import KINDS
from assistant.features.meetings import progress
from assistant.service.decisions import reversing, setbacks
from assistant.service.reading import queries
from tests.delegates.test_covered_cards import all_that_shows
from tests.support import calendar_mails, offers
from tests.support.inbox import received
from tests.support.mailboxes import letter
from tests.support.marked_world import (  # noqa: F401
    GRANTS,
    PRIVATE,
    WORK,
    dovecot,
    host,
    leaks,
    radicale,
    word,
    world,
)
from tests.support.rig import OWNER

REFUSED = "550 No such user"


def carried_out(world, *call, **decision):
    [card] = world.propose(call)
    world.rig.record(card, "approve", **decision)
    world.rig.carry_out()
    return world.rig.action(card)


def reverse(world, done):
    return reversing.reverse(world.service, done.id, done.revision, OWNER)


def rest_of(world, *call):
    """The card for the guests whom the server has refused."""
    done = carried_out(world, *call)
    return setbacks.propose_again(world.service, done.id, done.revision, {}, OWNER)


def calendar_cards(world):
    """Each with the area that covers it, about a public event and about a private one."""
    hosted, own = world.hosted[WORK], word(WORK)
    events = ("calendar", "Review", word(WORK, "calendar")), ("owner", "Therapy", PRIVATE)
    for area, title, mark in events:
        event, guest = world.event(WORK, title), f"guest@{mark}.example"
        people = f"ORGANIZER:mailto:{hosted.email}", f"ATTENDEE;PARTSTAT=DECLINED:mailto:{guest}"
        uid = own if area == "calendar" else PRIVATE + own
        answer = calendar_mails.version(*people, uid=uid, title=mark)
        subject = f"Declined {title}"
        mail = calendar_mails.mail("REPLY", answer, sender=guest, Subject=subject, To=hosted.email)
        hosted.mail.put(mail.as_bytes())
        [card] = world.propose(("apply_calendar_mail", {"message_id": world.mail(WORK, subject)}))
        yield area, card

        moved = {"event_id": event.id, "location": "A"}
        yield area, reverse(world, carried_out(world, "update_calendar_event", moved))
        hosted.smtp.refuse[guest] = REFUSED
        yield area, rest_of(world, "update_calendar_event", moved | {"location": "B"})
        yield area, rest_of(world, "cancel_calendar_event", {"event_id": event.id})


def meeting_cards(world, calls):
    rig, hosted, (tool, args) = world.rig, world.hosted[WORK], calls["calendar offer"]
    world.model.prompts["reader"] = offers.READING
    for number, reading in enumerate((offers.picks(1), offers.proposes("next Sunday 10:00"))):
        carried_out(world, tool, args | {"title": f"Meeting {number}"})
        rig.do_chores()
        sent = hosted.smtp.letters[-1]
        headers = {"date": format_datetime(rig.clock()), "in_reply_to": sent["Message-ID"]}
        answer = letter(f"Re: {sent['Subject']}", "So.", sender=args["attendees"][0], **headers)
        hosted.mail.put(answer)
        world.model.script(reader=[reading])
        rig.clock.pass_(minutes=5)
        progress.check_due(world.service, rig.app.ask_model())
        yield "calendar", queries.waiting(world.service).items[0]


def mail_cards(world, calls):
    hosted, mark = world.hosted[WORK], word(WORK, "mail")
    people = {"From": hosted.email, "To": f"cy@{mark}.example, gone@{mark}.example"}
    hosted.mail.put(received(mark, Subject="Circular", **people).as_bytes(), "Drafts", "D")
    hosted.smtp.refuse[f"gone@{mark}.example"] = REFUSED
    yield "mail", rest_of(world, "send_draft", {"message_id": world.mail(WORK, "Circular")})
    yield "mail", reverse(world, carried_out(world, *calls["mail file"]))
    yield "owner", reverse(world, carried_out(world, *calls["owner private file"]))


def owners_cards(world, calls):
    sent = {"From": world.hosted[WORK].email, "To": "cy@example.com", "Subject": "Asked"}
    world.hosted[WORK].mail.put(received("Well?", **sent).as_bytes(), "Sent")
    chase = {"message_id": world.mail(WORK, "Asked"), "deadline": "Friday", "body": "And?"}
    for call in (calls["owner contact"], calls["owner routine"], ("follow_up", chase)):
        yield "owner", reverse(world, carried_out(world, *call))
    later = carried_out(world, *calls["mail new"], send_at="Friday 9:00")
    world.model.script(supervisor=[offers.call("take_back", what=later.id)])
    yield "owner", world.rig.proposal("Cancel that mail")


@pytest.mark.slow
def test_every_kind_with_an_area_has_a_marked_card_that_shows_nothing_from_outside(world):
    delegates, calls = [*map(world.granted, GRANTS)], world.calls(WORK)
    made = [*calendar_cards(world), *meeting_cards(world, calls), *mail_cards(world, calls)]
    made += owners_cards(world, calls)

    first = {tool for label, (tool, _) in calls.items() if not label.startswith("owner")}
    covered = first | {card.tool for area, card in made if area != "owner"}
    assert covered == {tool for tool, kind in KINDS.items() if kind.area}
    ending = {tool for tool in KINDS if tool.startswith(("cancel_", "restore_"))}
    assert ending <= first | {card.tool for _, card in made}
    for pat in delegates:
        service, grant = world.narrowed(pat), pat.grant
        waiting = {each.id for each in queries.waiting(service, limit=99).items}
        assert [(it.tool, it.id in waiting) for _, it in made] == [
            (it.tool, area in grant.areas and grant.account in (None, WORK)) for area, it in made
        ], grant
        assert not leaks(grant, *all_that_shows(service, [it.request_id for _, it in made])), grant

    [again] = [card for _, card in made if card.tool == "offer_other_times"]
    seen = queries.action(world.narrowed(delegates[0]), again.id)
    assert "is outside your working hours" in seen.effect.warnings[0].message
