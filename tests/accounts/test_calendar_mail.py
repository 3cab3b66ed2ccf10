"""What a mail about an event is, and how it stands to the calendar and to other mails."""

import socket
from datetime import datetime, timedelta

import pytest

from assistant.accounts import calendar_mail
from assistant.accounts.mail import Query
from assistant.accounts.mail.finding import Search
from assistant.actions.calendar import mailed_words
from assistant.service.reading import mail_search
from tests.support.calendar_mails import (
    ANN,
    BOB,
    LATER,
    SECOND,
    cancellation,
    counter,
    item_of,
    mail,
    reply,
    request,
    version,
    waiting,
)
from tests.support.calendar_objects import create
from tests.support.inbox import deliver, desk, dovecot, received  # noqa: F401
from tests.support.meetings import ANNS, MINE, WEEKLY, ics
from tests.support.samples import samples

EVE, GOOGLE = "eve@evil.example", "calendar-notification@google.com"
EVES = ("ORGANIZER:mailto:eve@evil.example", ANNS[1])
DEPUTY = ('ORGANIZER;SENT-BY="mailto:pa@example.com":mailto:ann@example.com', ANNS[1])
ONE = {"start": "20270119T1000", "end": "20270119T1100"}
THEIRS, THEIR_SERIES = [version(*ANNS)], [version(*ANNS, WEEKLY)]
OURS, OUR_SERIES = [version(*MINE)], [version(*MINE, WEEKLY)]
NEW = {"stamp": "20270105"}


def store(rig, *entries):
    calendar = rig.service.accounts.calendar
    assert not entries or create(calendar, calendar.names()[0], "review", ics(*entries))


def attached(content, name="event.ics", kind="application/octet-stream"):
    return received(From=ANN, attachments=[(name, kind, content)])


CASES = {
    "new": ([], request(), "request open"),
    "new, in capitals": ([], request(sender="ANN@Example.com"), "request open"),
    "put there by the server": (THEIRS, request(**NEW), "request applied"),
    "moved": (THEIRS, request(sequence=1, **LATER), "update open"),
    "a later stamp": (THEIRS, request("LOCATION:Attic", **NEW), "update open"),
    "an earlier stamp": (THEIRS, request("LOCATION:Attic", stamp="20261101"), "request older"),
    "a lower sequence": ([version(*ANNS, sequence=2)], request(sequence=1, **NEW), "request older"),
    "one occurrence moved": (THEIR_SERIES, request(SECOND, sequence=1, **LATER), "update open"),
    "from a stranger": ([], request(sender=EVE), "request stranger"),
    "under the organizer's name": ([], request(sender=f'"{ANN}" <{EVE}>'), "request stranger"),
    "a new organizer": (
        THEIRS,
        mail("REQUEST", version(*EVES, sequence=1), sender=EVE),
        "request stranger",
    ),
    "over a private event": ([version()], request(sequence=1), "request stranger"),
    "in the owner's name": ([], mail("REQUEST", version(*MINE), sender=EVE), "request stranger"),
    "the owner's own": (OURS, mail("REQUEST", *OURS, sender="me@example.org"), "request own"),
    "SENT-BY by its own word": (
        THEIRS,
        mail("REQUEST", version(*DEPUTY, sequence=1), sender="pa@example.com"),
        "request stranger",
    ),
    "SENT-BY of the stored event": (
        [version(*DEPUTY)],
        request(sequence=1, sender="pa@example.com"),
        "update open",
    ),
    "by Google": ([], request(sender=GOOGLE), "request open"),
    "by Google for a stranger": (
        THEIRS,
        mail("CANCEL", version(*EVES, sequence=1), sender=GOOGLE),
        "cancellation stranger",
    ),
    "cancelled": (THEIRS, cancellation(), "cancellation open"),
    "cancelled with no time": (THEIRS, cancellation(start=None), "cancellation open"),
    "cancelled by STATUS": (THEIRS, request("STATUS:CANCELLED", sequence=1), "cancellation open"),
    "cancelled by the server": (
        [version(*ANNS, "STATUS:CANCELLED", sequence=1)],
        cancellation(),
        "cancellation applied",
    ),
    "cancelled by a guest": (THEIRS, cancellation(sender=BOB), "cancellation stranger"),
    "cancelled with no organizer": (
        THEIRS,
        mail("CANCEL", version(sequence=1), sender=EVE),
        "cancellation stranger",
    ),
    "the owner's cancelled": (
        OURS,
        mail("CANCEL", version(*MINE, sequence=1), sender=BOB),
        "cancellation stranger",
    ),
    "cancelled earlier": ([version(*ANNS, sequence=2)], cancellation(), "cancellation older"),
    "an unknown one cancelled": ([], cancellation(), "cancellation unrelated"),
    "another guest taken off": (
        THEIRS,
        mail("CANCEL", version(ANNS[0], ANNS[2], sequence=1)),
        "cancellation unrelated",
    ),
    "an occurrence cancelled": (THEIR_SERIES, cancellation(SECOND, **ONE), "cancellation open"),
    "an excluded one cancelled": (
        [version(*ANNS, WEEKLY, SECOND.replace("RECURRENCE-ID", "EXDATE"))],
        cancellation(SECOND, **ONE),
        "cancellation applied",
    ),
    "a range cancelled": (
        THEIR_SERIES,
        cancellation(SECOND.replace(";", ";RANGE=THISANDFUTURE;"), **ONE),
        "cancellation open",
    ),
    "an unreadable occurrence": (
        THEIR_SERIES,
        cancellation("RECURRENCE-ID:soon", start=None),
        "cancellation unreadable",
    ),
    "declined": (OURS, reply(), "reply open"),
    "declined with no time": (OURS, reply(start=None), "reply open"),
    "declined at a higher sequence": (OURS, reply(sequence=1), "reply open"),
    "recorded by the server": (OURS, reply("ACCEPTED"), "reply applied"),
    "a reply to an old version": ([version(*MINE, sequence=1)], reply(), "reply older"),
    "a reply for another guest": (OURS, reply(sender="cy@example.com"), "reply stranger"),
    "a reply from no guest": (OURS, reply(guest=EVE), "reply stranger"),
    "a reply to someone else": (THEIRS, reply(), "reply unrelated"),
    "a reply to no occurrence": (
        OUR_SERIES,
        reply("DECLINED", SECOND.replace("0119", "0120")),
        "reply unrelated",
    ),
    "an unknown answer": (OURS, reply("PERHAPS"), "reply unreadable"),
    "another time": (OURS, counter(), "counter open"),
    "another time from no guest": (OURS, counter(guest=EVE), "counter stranger"),
    "a time that was taken": ([version(*MINE, sequence=1, **LATER)], counter(), "counter applied"),
    "a file": ([], attached(ics(version())), "published open"),
    "a booking": ([], mail("REQUEST", version()), "published open"),
    "a file of a stored event": (THEIRS, attached(ics(*THEIRS)), "published applied"),
    "a file over a private one": (
        [version()],
        attached(ics(version(sequence=1))),
        "published stranger",
    ),
    "a refresh": (OURS, reply(method="REFRESH"), "other unsupported"),
    "no calendar": ([], attached(b"Hello"), "other unreadable"),
    "an empty file": ([], attached(b""), "other unreadable"),
    "cut off": ([], attached(ics("METHOD:REQUEST", *THEIRS)[:-20]), "other unreadable"),
    "a task": ([], attached(ics("BEGIN:VTODO\r\nUID:1\r\nEND:VTODO")), "other unreadable"),
    "too large": ([], attached(ics(version(f"DESCRIPTION:{'a' * 2**19}"))), "other unreadable"),
    "no start": ([], request(start=None), "request unreadable"),
    "a bad start": ([], request(start="20271340T1000"), "request unreadable"),
    "an end before the start": ([], request(end="20270112T0900"), "request unreadable"),
    "every hour": ([], request("RRULE:FREQ=HOURLY"), "request unreadable"),
    "since the year 1001": ([], request(WEEKLY, start="10010101T1000"), "request unreadable"),
    "for decades each week": ([], request(WEEKLY, end="20990101T1000"), "request unreadable"),
    "an unknown zone": (
        [],
        mail("REQUEST", THEIRS[0].replace("Europe/Berlin", "Mars")),
        "request unreadable",
    ),
}


@pytest.mark.parametrize(("stored", "message", "expected"), CASES.values(), ids=CASES)
def test_a_mail_is_named_for_what_it_is(rig, stored, message, expected):
    store(rig, *stored)
    item = item_of(rig, deliver(rig, message))
    assert f"{item.kind} {item.standing}" == expected, item.verdict.cause
    is_listed = item.standing == "open" and item.kind != "published"
    assert [each.id for each in waiting(rig).items] == [item.id] * is_listed
    if item.standing in ("older", "stranger", "unreadable", "unrelated"):
        assert "changes nothing" in mailed_words.line(item)


SEQUELS = {
    "cancelled": ([], [request(), cancellation()], ["older", "unrelated"]),
    "cancelled at once": ([], [request(), cancellation(sequence=0)], ["older", "unrelated"]),
    "cancelled by a stranger": ([], [request(), cancellation(sender=EVE)], ["open", "stranger"]),
    "a stranger's own cancelled": (
        [],
        [request(), mail("CANCEL", version(*EVES, sequence=9), sender=EVE)],
        ["open", "unrelated"],
    ),
    "one of a series cancelled": (
        [],
        [request(WEEKLY), cancellation(SECOND, **ONE)],
        ["open", "unrelated"],
    ),
    "invited again": (THEIRS, [cancellation(), request(sequence=2)], ["older", "open"]),
    "out of order": ([], [request(sequence=1, **LATER), request(**NEW)], ["open", "older"]),
    "stamped later": ([], [request(), request("LOCATION:Attic", **NEW)], ["older", "open"]),
    "stored, and then cancelled": (THEIRS, [request(), cancellation()], ["older", "open"]),
    "a change of mind": (OURS, [reply(), reply("ACCEPTED", **NEW)], ["older", "applied"]),
    "two guests": (OURS, [reply(), reply("ACCEPTED", guest="cy@example.com", **NEW)], ["open"] * 2),
}


@pytest.mark.parametrize(("stored", "messages", "expected"), SEQUELS.values(), ids=SEQUELS)
def test_only_the_same_persons_later_word_replaces_a_mail(rig, stored, messages, expected):
    store(rig, *stored)
    ids = [deliver(rig, each) for each in messages]
    assert [item_of(rig, each).standing for each in ids] == expected
    assert len(waiting(rig).items) == expected.count("open")


def test_the_listing_follows_the_folders_and_the_clock(desk, clock):
    rig, mailbox = desk.rig, desk.rig.service.accounts.mailbox
    desk.deliver(attachments=[("a.pdf", "application/pdf", b"%PDF")])
    ids = [deliver(rig, request(uid=name), desk.imap) for name in ("a", "b", "c", "d")]
    series = deliver(rig, request(WEEKLY, start="20270105T1000", end="20270105T1100"), desk.imap)
    for message_id, folder in zip(ids, ("archive", "trash", "junk"), strict=False):
        mailbox.move([message_id], folder)

    assert mailbox.search(Query(has_calendar=False), 0, 10).total == 1
    assert {item.id for item in waiting(rig).items} == {ids[0], ids[3], series}
    clock.pass_(days=7)
    assert [item.id for item in waiting(rig).items] == [series]
    clock.pass_(days=14)
    assert waiting(rig).items == ()


def test_they_are_found_by_period_and_by_event(rig):
    store(rig, *OUR_SERIES)
    days = ("DTSTART;VALUE=DATE:20270114", "DTEND;VALUE=DATE:20270115", WEEKLY)
    invitation = deliver(rig, request(*days, uid="away", start=None))
    declined = deliver(rig, reply("DECLINED", SECOND, **ONE))
    found, start = waiting(rig), datetime(2027, 1, 18, tzinfo=rig.service.accounts.owner.zone)

    week = found.between(start, start + timedelta(7))
    assert [(item.id, event.start.day, event.all_day) for item, event in week] == [
        (declined, 19, False),
        (invitation, 21, True),
    ]
    assert [[it.id for it in found.about(e)] for e in rig.events()] == [[], [declined], [], []]


def test_an_invitation_that_comes_twice_is_listed_once(rig):
    deliver(rig, request()), deliver(rig, request())
    assert len(waiting(rig).items) == 1


def test_each_event_of_a_file_has_an_id(rig):
    flights = [version(uid=way, title=way) for way in ("Out", "Back")]
    first = deliver(rig, attached(ics(*flights)))
    assert [item_of(rig, each).details.title for each in (first, f"{first}-2")] == ["Out", "Back"]


def test_the_method_and_the_charset_of_the_part_count(rig):
    store(rig, *THEIRS)
    message, text = received(From=ANN), ics(version(*ANNS, "COMMENT:Désolée\\, non", sequence=1))
    message.add_alternative(text.decode(), "calendar", "latin-1", params={"method": "CANCEL"})
    item = item_of(rig, deliver(rig, message))
    assert (item.kind, item.verdict.comment) == ("cancellation", "Désolée, non")


def test_an_invitation_needs_no_reply_by_mail_but_a_question_with_a_file_does(desk):
    deliver(desk.rig, request(), desk.imap)
    question = deliver(desk.rig, attached(ics(version(uid="other"))), desk.imap)
    found = mail_search.search(desk.rig.service, Search(Query(), needs_reply=True), 0, 10).found
    assert [each.id for each in found.items] == [question]


def test_a_mailbox_that_is_away_is_a_caveat(open_rig):
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))  # and it does not listen
        url = f"imap://me@127.0.0.1:{silent.getsockname()[1]}"
        found = waiting(open_rig(imap_url=url, imap_password="x"))
    assert found.items == ()
    assert "cannot be seen now" in found.caveat


def test_a_mailbox_that_hangs_is_a_caveat(open_rig, monkeypatch):
    monkeypatch.setattr(calendar_mail, "PATIENCE_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"imap://me@127.0.0.1:{silent.getsockname()[1]}"
        found = waiting(open_rig(imap_url=url, imap_password="x"))
    assert "slow to answer" in found.caveat


# The owner, and then what each says: kind, standing, title, start in UTC, minutes, place, who.
PUBLIC = {
    "james__calendar": (
        "userTo@localhost.com",
        ("reply", "stranger", "[A CONFIRMER] Call OVH", "2017-07-27 13:00", 60),
        ("01.78.14.42.61 / 1586", "user1to@linagora.com"),
    ),
    "james__gmail": (
        "tellier@linagora.com",
        ("request", "stranger", "", "2017-01-20 13:00", 60),
        ("", "duprat@gmail.com"),
    ),
    "james__invitationEmailFromOP": (
        "ddolcimascolo@linagora.com",
        ("request", "open", "test event", "2016-07-06 09:00", 60),
        ("", "rbevillard@linagora.com"),
    ),
    "james__related_in_alternative_multipart": (
        "userd@qa.open-paas.org",
        (
            *("cancellation", "stranger"),
            "<AT> Verify User Send Email To Attendees Tue November 10 09:52:12 UTC 2020",
            *("2020-12-06 03:00", 60),
        ),
        ("", "usera@qa.open-paas.org"),
    ),
    "james__yahooInvitation": (
        "rouazana@linagora.com",
        ("request", "open", "Test from Yahoo", "2017-01-27 14:00", 60),
        ("Somewhere", "obmlinagora@yahoo.fr"),
    ),
    "postalmime__calendar-event": (
        "andris@ethereal.email",
        ("request", "open", "Test event ⏰", "2024-04-11 08:00", 60),
        ("", "andris@postalsys.com"),
    ),
}


@pytest.mark.parametrize("name", PUBLIC)
def test_invitations_of_other_programs_read_rightly(open_rig, name):
    if not (path := next((each for each in samples("eml") if each.stem == name), None)):
        pytest.skip("TEST_SAMPLES has no such mail")
    owner, *expected = PUBLIC[name]
    rig = open_rig(email=owner, timezone="UTC")
    accounts = rig.service.accounts
    message = accounts.mailbox.read(deliver(rig, path.read_bytes()))

    [item] = calendar_mail.of_mails(accounts, [message.summary])[message.summary.id]
    event, minutes = item.details, (item.details.end - item.details.start).seconds // 60
    assert [
        (item.kind, item.standing, event.title, f"{event.start:%F %R}", minutes),
        (event.location, item.verdict.who),
    ] == expected
    assert calendar_mail.is_scheduling(message)
