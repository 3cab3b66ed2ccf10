"""What a request can ask to have taken back or cancelled, and which of it some words mean.

The owner reaches everything. A token or a delegate reaches what they have asked for themselves,
and a background request what its own thread has.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from assistant.access.tokens import OWNER_NAME
from assistant.accounts.contacts.names import fold
from assistant.actions import is_known, kind_of, noun_of
from assistant.actions.ending import Ending, EndingTerms, ongoing
from assistant.ledger import recent
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, Role
from assistant.service.decisions import reversing
from assistant.service.delegates.coverage import covers_action
from assistant.service.requests.turn import Turn

SEARCHED = 200  # of the latest actions

_ID = re.compile(r"\b[a-z]{3}_[0-9a-f]{16}(?:-[0-9a-f]{8})?\b")
_STEM = 5  # letters, so that "cancellation" finds "cancelled"
# Without these words, "put those back" names nothing, and so means the last thing.
_POINTING = (
    "undo revert reverse cancel stop take put back please that this those these it them the a an "
    "my our of to for on from in with about what you i we just did done last latest previous one "
    "thing action request plan whole all again is s"
)
_MEANS = dict.fromkeys(("email", "emails", "message", "messages"), "mail")
# What people call an action, beside the words of its card.
_ALSO = {
    "create_calendar_event": "add book schedule meeting",
    "update_calendar_event": "move reschedule change meeting",
    "cancel_calendar_event": "delete deletion remove removal meeting",
}


@dataclass(frozen=True)
class Undoable:
    """An action that was approved, something that goes on by itself, or one that is both."""

    id: str
    action: Action | None
    ending: Ending[EndingTerms] | None = None  # the card that would end it

    @property
    def words(self) -> set[str]:
        """Those by which it may be asked for."""
        if self.ending:
            return _stems(f"{self.ending.thing()} {self.ending.known_as}")
        if not (action := self.action):
            return set()
        effect = action.effect
        searched = effect.terms.get("selection", {}).get("searched", "")
        told = action.receipt.summary if action.receipt else ""
        called = f"{noun_of(action)} {action.tool} {_ALSO.get(action.tool, '')}"
        return _stems(f"{effect.headline} {told} {searched} {called}")


def within_reach(turn: Turn) -> list[Undoable]:
    """What goes on by itself comes first, and then the actions, the latest first."""
    with turn.service.ledger.read() as tx:
        going_on = _going_on(turn, tx)
        made = {each.action.id for each in going_on if each.action}
        done = [Undoable(each.id, each) for each in _approved(turn, tx) if each.id not in made]
    return [*going_on, *done]


def meant(turn: Turn, words: str) -> tuple[list[Undoable], bool]:
    """What the words fit, and whether that is certain. Without any, it is the last thing done."""
    if ids := set(_ID.findall(words)):
        found = [each for each in within_reach(turn) if each.id in ids]
        return found, len(found) == len(ids)
    if not _stems(words):
        found = _last(turn)
        return found, bool(found)
    found = matching(within_reach(turn), words)
    found = [each for each in found if not _is_settled(each)] or found
    with turn.service.ledger.read() as tx:
        just_done = {each.id for each in _last_in_thread(turn, tx)}
    found = [each for each in found if each.action and each.action.id in just_done] or found
    plans = {each.action.request_id if each.action else each.id for each in found}
    return found, len(plans) == 1


def matching(some: Iterable[Undoable], words: str) -> list[Undoable]:
    wanted = _stems(words)
    return [each for each in some if wanted <= each.words]


def _is_settled(each: Undoable) -> bool:
    """What has been taken back, and the card that did it, are meant only if nothing else fits."""
    return bool(each.action and (each.action.taken_back or _takes_back(each.action)))


def _last(turn: Turn) -> list[Undoable]:
    with turn.service.ledger.read() as tx:
        going_on = {each.action.id: each for each in _going_on(turn, tx) if each.action}
        plan = _last_in_thread(turn, tx) or _last_anywhere(turn, tx)
    return [going_on.get(each.id) or Undoable(each.id, each) for each in plan]


def _last_in_thread(turn: Turn, tx: Transaction) -> list[Action]:
    """Even if none of it was done, since "that" then does not mean anything earlier."""
    for request in reversed(tx.requests.of_thread(turn.request.thread_id)):
        plan = _plan(turn, tx, request.id) if request.seq < turn.request.seq else []
        # To ask again for a card that this very message has replaced is to ask for the same.
        if any(not _takes_back(each) or reversing.has_happened(each) for each in plan):
            return plan
    return []


def _last_anywhere(turn: Turn, tx: Transaction) -> list[Action]:
    """What others have both asked for and approved is not "that"."""
    for action in _approved(turn, tx):
        approver = tx.history.approver(action.id)
        people = (tx.requests.origin(action.request_id), approver and approver.name)
        if turn.origin in people and action.request_id != turn.request.id:
            return _plan(turn, tx, action.request_id)
    return []


def _plan(turn: Turn, tx: Transaction, request_id: str) -> list[Action]:
    return _reached(turn, tx, tx.actions.of_requests(request_id))


def _approved(turn: Turn, tx: Transaction) -> list[Action]:
    origin = None if turn.origin == OWNER_NAME else turn.origin
    return _reached(turn, tx, recent.approved(tx, SEARCHED, origin))


def _going_on(turn: Turn, tx: Transaction) -> list[Undoable]:
    if turn.service.delegate:  # no grant covers such a card
        return []
    endings = ongoing(tx, turn.anchor)
    found = [Undoable(it.terms.id, tx.actions.find(it.terms.made_by), it) for it in endings]
    if turn.origin == OWNER_NAME:
        return found
    return [each for each in found if each.action and _reached(turn, tx, [each.action])]


def _reached(turn: Turn, tx: Transaction, actions: Sequence[Action]) -> list[Action]:
    service, delegate = turn.service, turn.service.delegate

    def is_reached(action: Action) -> bool:
        if turn.origin == OWNER_NAME:
            return True
        if service.feature_behind(turn.origin) and action.thread_id != turn.request.thread_id:
            return False
        is_own = tx.requests.origin(action.request_id) == turn.origin
        return is_own and (not delegate or covers_action(service, tx, delegate, action))

    return [each for each in actions if _changes_something(turn, each) and is_reached(each)]


def _changes_something(turn: Turn, action: Action) -> bool:
    if action.role is Role.QUESTION or not is_known(action.tool):
        return False
    return not kind_of(action.tool).is_read_only(turn.service.whole.accounts)


def _takes_back(action: Action) -> bool:
    return bool(action.reverses) or issubclass(kind_of(action.tool), Ending)


def _stems(text: str) -> set[str]:
    words = set(re.findall(r"[^\W_]+", fold(text))).difference(_POINTING.split())
    return {re.sub(r"(?<=...)(ing|ed|es|e|s)$", "", _MEANS.get(it, it))[:_STEM] for it in words}
