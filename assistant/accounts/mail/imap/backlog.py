"""While a large account is being indexed, the server says which headers a call needs first."""

from collections.abc import Collection, Iterable, Sequence
from datetime import UTC, date, datetime, time, timedelta
from itertools import chain

from imapclient.exceptions import IMAPClientError

from assistant.accounts.mail import Folder, Query
from assistant.accounts.mail.headings import FIRST_DAY, Heading, day_of
from assistant.accounts.mail.imap import criteria, following
from assistant.accounts.mail.imap.criteria import MARGIN, Criteria
from assistant.accounts.mail.imap.session import Session
from assistant.accounts.mail.imap.wire import despite_refusal, is_final

_AT_ONCE = 1000  # headers that a call may wait for, in one folder and one span of time
_AGES = (7, 50, 350, 2500)  # in days
_LINKING_HEADERS = ("Message-ID", "References", "In-Reply-To")
_MOST_SOUGHT = 60
_LATEST_NAMING = 200
_MOST_KNOWN = 10


def read_matches(
    session: Session, query: Query, folders: Sequence[Folder], count: int
) -> dict[Folder, int]:
    """Read the `count` newest matches. Gives how many more each folder with a backlog may have."""
    index, asked = session.index, criteria.of_query(query)
    waiting = index.backlog(folders)
    matches = {
        folder: session.open(folder).search(["UNDELETED", *asked])
        if asked
        else index.listed(session.folders.path(folder))[1]
        for folder in waiting
    }
    left = {folder: uids & matches[folder] for folder, uids in waiting.items()}
    most, today = max(count, _AT_ONCE), datetime.now(UTC).date()
    for day in (*(today - timedelta(age) for age in _AGES), None):
        if not any(left.values()):
            break
        few = sum(map(len, left.values())) <= most
        for folder, uids in left.items():
            due = uids
            if uids and day and not few:
                due = uids & session.open(folder).search(["SENTSINCE", day - MARGIN])
            with despite_refusal():
                following.read(session, folder, latest := sorted(due)[-most:])
            uids.difference_update(latest)
        since = datetime.combine(day or FIRST_DAY, time(), UTC).timestamp()
        recent = {
            each.id
            for each in index.candidates(query, waiting, [])
            if each.seconds >= since and each.uid in matches[each.folder]
        }
        if len(recent) >= count:
            break
    return {each: len(uids & matches[each]) for each, uids in index.backlog(waiting).items()}


def read_copies(session: Session, message_ids: Collection[str], *, every: bool) -> None:
    """Read a copy of each message, by the day in its id. With `every`, its other copies too."""
    if not session.index.backlog(session.index.states):
        return
    session.behind = True

    def known() -> list[Heading]:
        return [copy.heading for copy in session.copies(session.index.copies(message_ids))]

    headings = known()
    if every and len(headings) <= _MOST_SOUGHT:
        own = {heading.message_id for heading in headings} - {""}
        with despite_refusal():
            _read(session, criteria.having(["Message-ID"], own))
    days = {day_of(each) for each in set(message_ids) - {heading.id for heading in headings}}
    _read(session, criteria.around(filter(None, days)))
    # The other tries are for a Date header that we and the server read differently.
    for asked in (criteria.UNDATED, []) if None in days else (criteria.UNDATED,):
        if days and set(message_ids) - {heading.id for heading in known()}:
            _read(session, [asked])


def read_linked(session: Session, links: Sequence[str], heading: Heading) -> None:
    """Read the mail that has or refers to one of the links, which are of that heading's thread."""
    try:
        _read(session, criteria.having(_LINKING_HEADERS, links))
    except IMAPClientError as error:
        if not is_final(error):
            raise
        # Yahoo refuses to look in References. No answer can have come before the mail itself.
        day = heading.date.date() if heading.date else date.min
        today = datetime.now(UTC).date()
        _read(session, [["SINCE", min(max(day, FIRST_DAY), today) - MARGIN]])
        for name in ("Message-ID", "In-Reply-To"):
            with despite_refusal():
                _read(session, criteria.having([name], links))


def read_naming(session: Session, words: str, folders: Sequence[Folder]) -> None:
    """Read a mail with each person who matches. All of a close colleague's would take minutes."""
    for folder, uids in session.index.backlog(folders).items():
        naming = sorted(uids & session.open(folder).search(criteria.naming(words)))
        following.read(session, folder, naming[-_LATEST_NAMING:])
        if older := set(naming[:-_LATEST_NAMING]):
            people = session.index.people([folder])
            known = dict.fromkeys(person.address for person in people if person.matches(words))
            others = criteria.naming_others(words, list(known)[:_MOST_KNOWN])
            found = set(chain(*map(session.open(folder).search, others)))
            following.read(session, folder, sorted(older & found)[-_AT_ONCE:])


def _read(session: Session, questions: Iterable[Criteria]) -> None:
    if questions := list(questions):
        for folder, uids in session.index.backlog(session.index.states).items():
            found = set(chain(*map(session.open(folder).search, questions)))
            following.read(session, folder, uids & found)
