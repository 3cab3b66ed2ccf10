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
from assistant.ledger.records import Action, Request, Role
from assistant.service.decisions import reversing
from assistant.service.delegates.coverage import covers_action
from assistant.service.requests.turn import Turn

SEARCHED = 200  # of the latest actions

_CHAT = "telegram"  # as an actor's `via`
_ID = re.compile(r"\b[a-z]{3}_[0-9a-f]{16}(?:-[0-9a-f]{8})?\b")
_STEM = 5  # letters, so that "cancellation" finds "cancelled"
# Without these words, "put those back" names nothing, and so means the last thing.
_POINTING = (
    "undo revert reverse cancel stop take put back please that this those these it them the a an "
    "my our of to for on from in with about what you i we just did done last latest previous one "
    "thing things action change changes request plan whole all again is s"
)
_LATEST = re.compile(r"\b(?:last|latest)\b", re.IGNORECASE)
_MEANS = dict.fromkeys(("email", "emails", "message", "messages"), "mail")
# What people call an action, beside the words of its card.
_ALSO = {
    "create_calendar_event": "add book schedule meeting",
    "update_calendar_event": "move reschedule meeting",
    "cancel_calendar_event": "delete deletion remove removal meeting",
}


@dataclass(frozen=True)
class Undoable:
    """An action that was approved, something that goes on by itself, or one that is both."""

    id: str
    action: Action | None
    ending: Ending[EndingTerms] | None = None  # the card that would end it

    @property
    def plan(self) -> str:
        """The id of its request, or its own if no card made it."""
        return self.action.request_id if self.action else self.id

    @property
    def done_at(self) -> tuple[float, int]:
        """For sorting."""
        return (self.action.updated_at.timestamp(), self.action.seq) if self.action else (0, 0)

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
    return _by_words(turn, words) if _stems(words) else _that(turn)


def matching(some: Iterable[Undoable], words: str) -> list[Undoable]:
    wanted = _stems(words)
    return [each for each in some if wanted <= each.words]


def _is_settled(each: Undoable) -> bool:
    """What has been taken back, and the card that did it, are meant only if nothing else fits."""
    return bool(each.action and (each.action.taken_back or _takes_back(each.action)))


def _by_words(turn: Turn, words: str) -> tuple[list[Undoable], bool]:
    reached = within_reach(turn)
    with turn.service.ledger.read() as tx:
        here = _last_in_thread(turn, tx)
        latest = _as_undoable(turn, tx, [*here, *_last_dealt_with(turn, tx)])
    # A card that was never approved counts too, or the words would fall to an older namesake.
    found = matching({each.id: each for each in (*latest, *reached)}.values(), words)
    found = [each for each in found if not _is_settled(each)] or found
    if found and _LATEST.search(words) and all(each.action for each in found):
        plan = max(found, key=lambda each: each.done_at).plan
    else:
        plan = here[0].request_id if here else ""
    found = [each for each in found if each.plan == plan] or found
    return found, len({each.plan for each in found}) == 1


def _that(turn: Turn) -> tuple[list[Undoable], bool]:
    """The last plan, and with it whatever else the person may as well be looking at."""
    with turn.service.ledger.read() as tx:
        if plan := _last_in_thread(turn, tx):
            rivals = _last_dealt_with(turn, tx) if _goes_on_chatting(turn, tx) else []
        else:
            plan = _last_dealt_with(turn, tx)
            rivals = _done_by_others_since(turn, tx, plan)
        found = _as_undoable(turn, tx, [*rivals, *plan])
    return found, bool(plan) and len({each.plan for each in found}) == 1


def _as_undoable(turn: Turn, tx: Transaction, actions: Iterable[Action]) -> list[Undoable]:
    going_on = {each.action.id: each for each in _going_on(turn, tx) if each.action}
    return list({it.id: going_on.get(it.id) or Undoable(it.id, it) for it in actions}.values())


def _last_in_thread(turn: Turn, tx: Transaction) -> list[Action]:
    earlier = (it.id for it in reversed(_earlier(turn, tx)))
    return _first_plan(turn, tx, earlier)


def _last_dealt_with(turn: Turn, tx: Transaction) -> list[Action]:
    """The last plan that whoever asks has asked for or decided on, in any conversation."""
    dealt_with = recent.dealt_with(tx, SEARCHED, turn.origin, turn.request.created_at)
    return _first_plan(turn, tx, (each for each in dealt_with if each != turn.request.id))


def _first_plan(turn: Turn, tx: Transaction, request_ids: Iterable[str]) -> list[Action]:
    """Even if none of it was done or is within reach, since "that" then means nothing earlier."""
    for request_id in request_ids:
        plan = [it for it in tx.actions.of_requests(request_id) if _changes_something(turn, it)]
        # To ask again after a reverse that has not happened is to ask for the same.
        if any(not _takes_back(each) or reversing.has_happened(each) for each in plan):
            return _reached(turn, tx, plan)
    return []


def _done_by_others_since(turn: Turn, tx: Transaction, plan: Sequence[Action]) -> list[Action]:
    """Such as a rule's or a delegate's work, of which the person may just have been told."""
    since = max(((each.updated_at, each.seq) for each in plan), default=None)

    def is_others(action: Action) -> bool:
        approver = tx.history.approver(action.id)
        return turn.origin not in (
            tx.requests.origin(action.request_id),
            approver and approver.name,
        )

    newer = (it for it in _approved(turn, tx) if not since or (it.updated_at, it.seq) > since)
    return list(filter(is_others, newer))


def _goes_on_chatting(turn: Turn, tx: Transaction) -> bool:
    """A chat is one long conversation, among whose messages stand the cards of all others."""
    askers = (tx.history.asker(each.id) for each in (*_earlier(turn, tx)[-1:], turn.request))
    return all(each and each.via == _CHAT for each in askers)


def _earlier(turn: Turn, tx: Transaction) -> list[Request]:
    return [it for it in tx.requests.of_thread(turn.request.thread_id) if it.seq < turn.request.seq]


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
