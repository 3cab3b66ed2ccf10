"""What the accounts show on a delegate's service."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from assistant.accounts import availability, calendar_mail
from assistant.accounts.mail import Query
from assistant.accounts.mail.folders import ANYWHERE
from assistant.accounts.missing import passing_over
from assistant.errors import Forbidden, NotFound, Refusal
from assistant.service.delegates.narrowing import narrowed
from assistant.service.reading import recent_mail
from tests.support import calendar_mails, plans
from tests.support.calendar_objects import create
from tests.support.exchange import at_microsoft, outlook  # noqa: F401
from tests.support.graph import graph_server  # noqa: F401
from tests.support.graph.signing_in import microsoft  # noqa: F401
from tests.support.inbox import deliver, received
from tests.support.marked_world import (  # noqa: F401
    ACCOUNTS,
    MAIN,
    OWNERS,
    PRIVATE,
    WORK,
    actor,
    dovecot,
    for_delegate,
    host,
    leaks,
    radicale,
    word,
    world,
)
from tests.support.meetings import ANNS, MINE, berlin, entry, ics

JANUARY = datetime(2027, 1, 1, tzinfo=UTC), datetime(2027, 2, 1, tzinfo=UTC)
WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3"
SECOND = berlin("RECURRENCE-ID", "20270119T1000")
MOVED = {"start": "20270119T1200", "end": "20270119T1300"}


def add(rig, *parts, name="review"):
    calendar = rig.service.accounts.calendar
    assert create(calendar, calendar.names()[0], name, ics(*parts))


def outcome_of(read, *args):
    try:
        return read(*args)
    except Refusal as refusal:
        return str(refusal)


def all_that_shows(world, service):
    """Every read that the accounts have, also by the ids that only the owner is given."""
    accounts, whole, now = service.accounts, world.service.accounts, service.now()
    events = whole.calendar.between(*JANUARY).events
    mails = [each.id for each in whole.mailbox.search(Query(folder=ANYWHERE), 0, 99).items]
    yield accounts.owner, accounts.homes(), [(it.name, it.owner) for it in accounts.each]
    for calendar in filter(None, [accounts.calendar, *(it.calendar for it in accounts.each)]):
        yield calendar.calendars(), calendar.between(*JANUARY), calendar.unanswered(*JANUARY)
        yield [outcome_of(calendar.find, each.id) for each in events]
    for account in accounts.each:
        uids = [start + word(it) for it in ACCOUNTS for start in ("", "s", PRIVATE)]
        yield [*account.calendar.with_uids(uids).values()]
    mailbox = accounts.mailbox
    yield mailbox.folders(), mailbox.search(Query(folder=ANYWHERE), 0, 99), mailbox.locate(mails)
    yield mailbox.snippets(mails), mailbox.calendar_parts(mails), mailbox.read_each(mails, repr)
    for read in (mailbox.read, mailbox.source, mailbox.thread):
        yield [outcome_of(read, each) for each in mails]
    yield [outcome_of(accounts.attachment, f"{each}.1") for each in mails]
    yield accounts.contacts.read(), [accounts.directory.find(it) for it in ("Ann", "guest", "Cy")]
    yield outcome_of(accounts.named, "none"), recent_mail.recent(service)
    yield calendar_mail.waiting(accounts, now).between(*JANUARY), accounts.reservations.every()


@pytest.mark.slow
def test_no_read_of_the_accounts_shows_a_word_from_outside_the_grant(world):
    world.propose(*(world.calls(it)["calendar offer"] for it in ACCOUNTS))
    owners = repr([*all_that_shows(world, world.service)])  # which fills every shared cache
    assert PRIVATE in owners
    assert OWNERS in owners
    for kind in ("calendar", "mail", "work calendar", "work mail"):
        pat = world.granted(kind)
        seen = repr([*all_that_shows(world, world.narrowed(pat))])
        assert not leaks(pat.grant, seen), kind
        for account in [pat.grant.account] if pat.grant.account else ACCOUNTS:
            assert all(word(account, area) in seen for area in pat.grant.areas), kind
    assert repr([*all_that_shows(world, world.service)]).count(PRIVATE) == owners.count(PRIVATE)


@pytest.mark.slow
def test_another_accounts_events_take_their_time_and_its_outage_has_no_name(world):
    pat = world.granted("work calendar")
    world.hosted[MAIN].dav.put(
        f"{world.hosted[MAIN].calendar}gym.ics",
        ics(entry(uid="gym", title="Gym", start="20270112T1200", end="20270112T1300")),
    )
    accounts = world.narrowed(pat).accounts
    noon = datetime(2027, 1, 12, 11, tzinfo=UTC), datetime(2027, 1, 12, 12, tzinfo=UTC)

    [busy] = accounts.calendar.between(*noon).events
    assert (busy.title, busy.account, busy.calendar) == ("Busy", WORK, "")
    assert not availability.find(accounts, world.service.now(), noon, timedelta(hours=1)).stretches
    with world.hosted[MAIN].away(), passing_over() as missing:
        listing = accounts.calendar.between(*JANUARY, fresh=True)
    assert "may be missing" in listing.caveat
    assert listing.events
    assert not missing
    assert not leaks(pat.grant, listing)
    assert "127.0.0.1" not in listing.caveat

    later = replace(pat, grant=replace(pat.grant, address="former@example.org"))
    seen = repr([*all_that_shows(world, world.narrowed(later))])
    assert "Busy" not in seen
    assert "@qq" not in seen
    assert "Review" not in seen


@pytest.mark.parametrize(
    ("parts", "titles"),
    [
        ([entry("CLASS:PUBLIC")], ["Review"]),
        ([entry("CLASS:PRIVATE")], ["Busy"]),
        ([entry("class;X-A=b:confidential")], ["Busy"]),
        ([entry("CLASS:X-SECRET")], ["Busy"]),
        (["X-CALENDARSERVER-ACCESS:PRIVATE", entry()], ["Busy"]),
        ([entry("CLASS:PRIVATE", "TRANSP:TRANSPARENT")], []),
        ([entry(WEEKLY, "CLASS:PRIVATE"), entry(SECOND, **MOVED)], ["Busy"] * 3),
        (
            [entry(WEEKLY), entry(SECOND, "CLASS:PRIVATE", **MOVED)],
            ["Review", "Busy", "Review"],
        ),
    ],
)
def test_a_private_event_is_only_busy_time_and_no_id_confirms_it(rig, parts, titles):
    add(rig, *parts)
    calendar = for_delegate(rig, "calendar").accounts.calendar

    assert [each.title for each in calendar.between(*JANUARY).events] == titles
    for event in (each for each in rig.events() if each.private):
        assert outcome_of(calendar.find, event.id) == outcome_of(calendar.find, f"evt_{'0' * 16}")
    assert [each.title for each in rig.events()] == ["Review"] * max(1, len(titles))


def test_an_event_that_cannot_be_read_is_told_of_without_its_title(rig):
    add(rig, entry("CLASS:PRIVATE", "RRULE:FREQ=SECONDLY", title="Therapy"))

    assert "Therapy" in rig.service.accounts.calendar.between(*JANUARY).caveat
    assert "Therapy" not in for_delegate(rig, "calendar").accounts.calendar.between(*JANUARY).caveat


def test_a_search_neither_finds_nor_counts_private_mail_and_its_pages_are_full(rig):
    for day in range(1, 4):
        date = f"{day} Jan 2027 09:00:00 +0000"
        deliver(rig, received(Subject=f"Review {day}", Date=date))
        secret = calendar_mails.version("CLASS:PRIVATE", uid=f"u{day}")
        deliver(rig, calendar_mails.mail("REQUEST", secret, Subject="Review secret", Date=date))
    mailbox = for_delegate(rig, "mail").accounts.mailbox

    pages = [mailbox.search(Query(words="review"), offset, 2) for offset in (0, 2)]

    assert [[it.subject for it in page.items] for page in pages] == [
        ["Review 3", "Review 2"],
        ["Review 1"],
    ]
    assert [(page.more, page.total) for page in pages] == [(True, 3), (False, 3)]
    assert mailbox.search(Query(words="secret"), 0, 0).total == 0


def test_an_invitation_is_hidden_from_when_the_owner_makes_its_event_private(rig):
    invitation = deliver(rig, calendar_mails.request())
    mailbox = for_delegate(rig, "mail").accounts.mailbox
    assert mailbox.read(invitation)
    assert mailbox.correspondents("ann@example.com")

    add(rig, entry("CLASS:PRIVATE"))

    with pytest.raises(NotFound):
        mailbox.read(invitation)
    assert not mailbox.correspondents("ann@example.com")


@pytest.mark.parametrize(
    ("areas", "lines", "titles"),
    [
        (["calendar", "mail"], [], []),  # they can read that one
        (["calendar", "mail"], ["CLASS:PRIVATE"], ["Busy"]),
        (["calendar"], [], ["Busy"]),
    ],
)
def test_an_invitation_that_they_may_not_read_is_busy_time(rig, areas, lines, titles):
    deliver(rig, calendar_mails.request(*lines))

    events = for_delegate(rig, *areas).accounts.calendar.between(*JANUARY).events

    assert [each.title for each in events] == titles


def test_an_event_stays_private_through_its_organizers_update(rig):
    add(rig, entry(*ANNS, "CLASS:PRIVATE"))
    update = calendar_mails.request("CLASS:PUBLIC", sequence=1, **calendar_mails.LATER)

    calendar_mails.done(rig, update, answer="accept")

    assert [(each.start.hour, each.private) for each in rig.events()] == [(14, True)]


def test_the_mail_about_a_private_event_stays_hidden_once_that_is_cancelled(rig):
    add(rig, entry(*MINE, "CLASS:PRIVATE"))
    deliver(rig, calendar_mails.reply("ACCEPTED"))
    plans.approved(rig, {"tool": "cancel_calendar_event", "event_id": rig.events()[0].id})
    assert (len(rig.sent()), rig.events()) == (1, ())

    assert not for_delegate(rig, "mail").accounts.mailbox.search(Query(), 0, 9).items


def test_outlooks_sensitivity_makes_an_event_private(open_rig, outlook, at_microsoft):
    for hour, level in enumerate(("normal", "personal", "private", "confidential"), 10):
        times = {"start": f"20270112T{hour}00", "end": f"20270112T{hour}30"}
        outlook.put(entry(uid=level, **times), sensitivity=level)

    calendar = for_delegate(open_rig(**at_microsoft), "calendar").accounts.calendar

    assert [it.title for it in calendar.between(*JANUARY).events] == ["Review"] + ["Busy"] * 3


def test_narrowed_accounts_write_nothing_and_have_no_tools(rig, smtp):
    accounts = for_delegate(rig, "calendar", "mail").accounts
    writes = {
        accounts.calendar: ["apply"],
        accounts.mailbox: ["move", "mark", "make_folder", "save_draft", "file_sent"],
        accounts.contacts: ["apply"],
        accounts.transport: ["send"],
        accounts.each[0].calendar: ["apply"],
    }
    for part, names in writes.items():
        for name in names:
            with pytest.raises(Forbidden):
                getattr(part, name)()
    with pytest.raises(Forbidden):
        accounts.uploads.keep("name", b"content")
    assert (accounts.mcp, accounts.search) == ({}, None)


@pytest.mark.slow
def test_a_delegate_has_their_own_files_and_those_of_the_card_at_hand(world):
    pat, cal = world.granted("mail"), world.granted("calendar")
    own, owners, other = world.upload(actor(pat), "own"), world.upload(), world.upload(text="x")
    tool, letter = world.calls(MAIN)["mail new"]
    mail, answer = world.propose(
        (tool, letter | {"attachments": [owners.id]}), world.calls(MAIN)["calendar answer"]
    )

    def readable(service, *file_ids):
        for each in file_ids:
            with suppress(NotFound):
                yield service.accounts.attachment(each).id

    files = own.id, owners.id, other.id
    assert [*readable(world.narrowed(pat), *files)] == [own.id]
    assert [*readable(narrowed(world.service, pat, mail.effect), *files)] == [own.id, owners.id]
    invitation, budget = (world.mail(MAIN, it) for it in ("Invitation", "Budget"))
    mailbox = narrowed(world.service, cal, answer.effect).accounts.mailbox
    assert [*mailbox.locate([invitation, budget])] == [invitation]
