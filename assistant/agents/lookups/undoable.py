"""Listing what can be asked to be taken back or cancelled."""

from collections.abc import Sequence

from assistant import untrusted
from assistant.actions import noun_of
from assistant.actions.fields import printable_line
from assistant.actions.lookups import lookup
from assistant.dates import describe_time
from assistant.ledger.records import OWNERS
from assistant.service.decisions import reversing
from assistant.service.delegates.retelling import has_delegates_words
from assistant.service.requests import undoable
from assistant.service.requests.turn import Turn
from assistant.service.requests.undoable import Undoable

MAX_GOING_ON = 40
MAX_DONE = 15
MAX_CHARACTERS = 25_000


@lookup(reads=None)
def list_undoable(turn: Turn, words: str = "") -> str:
    """List routines, follow-ups, mail set for later and the latest actions."""
    turn.make_private()
    turn.note_sources([OWNERS])
    every = undoable.within_reach(turn)
    return listing(turn, undoable.matching(every, words) or every)


def listing(turn: Turn, found: Sequence[Undoable]) -> str:
    going_on, done = [it for it in found if it.ending], [it for it in found if not it.ending]
    listed = [*going_on[:MAX_GOING_ON], *done[:MAX_DONE]]
    if not listed:
        return "There is nothing that this request could take back or cancel."
    lines = "\n".join(f"- {_line(turn, each)} [{each.id}]" for each in listed)
    more = len(found) - len(listed)
    rest = f"\n{more} more are left out. To find one, give words from it." if more else ""
    return untrusted.wrapped(lines, MAX_CHARACTERS) + rest


def named(turn: Turn, each: Undoable) -> str:
    with turn.service.ledger.read() as tx:
        if each.action and has_delegates_words(tx, each.action, but=turn.origin):
            return f"{noun_of(each.action)} that a delegate asked for or edited"
    words = (
        each.ending.thing() if each.ending else each.action.effect.headline if each.action else ""
    )
    return printable_line(words[:1].upper() + words[1:], 300)


def _line(turn: Turn, each: Undoable) -> str:
    if each.ending or not each.action:
        return f"{named(turn, each)}. It can be cancelled."
    when = describe_time(turn.service.local(each.action.updated_at))
    obstacle = reversing.obstacle(turn.service.whole, each.action)
    return f"{when}: {named(turn, each)}. {obstacle or 'It was carried out.'}"
