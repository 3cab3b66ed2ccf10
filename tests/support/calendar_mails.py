"""Invitations and the other mails about events, as other people's calendar programs send them."""

from assistant.accounts import calendar_mail
from assistant.actions.calendar.answer_invitation import AnswerInvitation
from assistant.actions.calendar.apply_calendar_mail import ApplyCalendarMail
from assistant.service import invitations
from tests.support.inbox import deliver, received
from tests.support.meetings import ANNS, berlin, entry, ics
from tests.support.rig import OWNER

ANN, BOB = "ann@example.com", "bob@example.com"
FIRST, SECOND = (berlin("RECURRENCE-ID", day) for day in ("20270112T1000", "20270119T1000"))
LATER = {"start": "20270112T1400", "end": "20270112T1500"}


def version(*lines, sequence=0, stamp="20261201", **fields):
    text = entry(*lines, f"SEQUENCE:{sequence}", **fields)
    return text.replace("DTSTAMP:20261201", f"DTSTAMP:{stamp}")


def mail(method, *entries, sender=ANN, **headers):
    """The message comes twice, as Google sends it."""
    content = ics(*[f"METHOD:{method}"] * bool(method), *entries)
    message = received("See the event.", **{"From": sender, "Subject": "Review", **headers})
    message.add_alternative(
        content.decode(), "calendar", params={"method": method} if method else {}
    )
    message.add_attachment(content, "application", "ics", filename="invite.ics")
    return message


def request(*lines, sender=ANN, **fields):
    return mail("REQUEST", version(*ANNS, *lines, **fields), sender=sender)


def cancellation(*lines, sender=ANN, sequence=1, **fields):
    cancelled = version(*ANNS, "STATUS:CANCELLED", *lines, sequence=sequence, **fields)
    return mail("CANCEL", cancelled, sender=sender)


def reply(status="DECLINED", *lines, guest=BOB, sender=None, method="REPLY", **fields):
    people = ("ORGANIZER:mailto:me@example.org", f"ATTENDEE;PARTSTAT={status}:mailto:{guest}")
    return mail(method, version(*people, *lines, **fields), sender=sender or guest)


def counter(*lines, **fields):
    return reply("TENTATIVE", *lines, method="COUNTER", **LATER | fields)


def item_of(rig, message_id):
    return calendar_mail.find(rig.service.accounts, message_id)


def waiting(rig):
    return calendar_mail.waiting(rig.service.accounts, rig.service.now())


def card(rig, message, **args):
    """As a button makes it. `message` is a mail to deliver, or the id of one."""
    message_id = message if isinstance(message, str) else deliver(rig, message)
    kind = AnswerInvitation if "answer" in args else ApplyCalendarMail
    return invitations.propose(rig.service, kind, {"message_id": message_id, **args}, OWNER)


def done(rig, message, **args):
    action = rig.decide(card(rig, message, **args), "approve")
    assert action.status == "done", (action.receipt, action.message)
    return action
