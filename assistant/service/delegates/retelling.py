"""Actions as a request's agents may know them, where a delegate has a part.

Agents hear no delegate but the one for whom they work, and a delegate's agents hear only what the
grant shows. So nobody steers agents that have more than their grant, or learns more through them.
"""

from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from typing import Any

from assistant.access import delegates
from assistant.actions import noun_of
from assistant.actions.forms import SEND_AT
from assistant.ledger import offers
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Effect, Entry, Request
from assistant.service import Service
from assistant.service.delegates import redaction, viewing
from assistant.service.reading import queries

_DECISIONS = {f"action.{each}": each for each in ("approved", "rejected", "withdrawn")}
_OUTSIDE = "It has left the grant since it was proposed, so you are not told what it says now."
_DERIVED = "It comes of a card in a delegate's words, so you are not told its texts."
_ADDRESSING = ("message_id", "to", "attendees")


@dataclass(frozen=True)
class Retold(Action):
    """An action without what its agents must not hear. It is never stored."""

    line: str = ""  # where it stands
    remarks: tuple[str, ...] = ()  # who else has decided or changed it
    withheld: bool = False  # whether some of its arguments are left out


def line(service: Service, action: Action) -> str:
    return action.line if isinstance(action, Retold) else queries.summary(service, action)


def remarks(action: Action) -> Sequence[str]:
    return action.remarks if isinstance(action, Retold) else ()


def was_changed(action: Action) -> bool:
    return action.edited or (isinstance(action, Retold) and action.withheld)


def has_delegates_words(tx: Transaction, card: Action, but: str | None = None) -> bool:
    """Whether a delegate other than `but` has asked for it, edited it or written its source."""
    writers = {tx.requests.origin(card.request_id), card.editor} - {but}
    return any(it and delegates.named(tx, it) for it in writers) or _is_derived(tx, card, but)


def _is_derived(tx: Transaction, card: Action, but: str | None) -> bool:
    """Code makes a reverse of the words of its card, and a booking or a nudge of an offer's."""
    args, columns = card.proposed_args, offers.table.c
    named = columns.id == args.get("offer_id", "")
    found = offers.where(tx, named | (columns.message_id == (args.get("message_id") or "")))
    by_code = found and tx.requests.get(card.request_id).task
    ended = card.effect.terms.get("made_by")  # what a cancellation is about
    ids = [card.reverses, ended, *(offer.action_id for offer in found if by_code)]
    sources = filter(None, map(tx.actions.find, filter(None, ids)))
    return any(has_delegates_words(tx, each, but) for each in sources)


class Reteller:
    """For the agents that work on this service, within one transaction."""

    def __init__(self, service: Service, tx: Transaction) -> None:
        self._service, self._tx = service, tx
        self._asker = service.delegate.name if service.delegate else None
        self._has_delegates = cache(lambda: bool(delegates.every(tx)))
        self._history = cache(lambda request_id: tx.history.of_requests([request_id]))

    def requests(self, found: Sequence[Request]) -> list[Request]:
        """With their actions."""
        whole = queries.with_actions(self._service.whole, self._tx, found)
        return [replace(it, actions=tuple(map(self.action, it.actions))) for it in whole]

    def action(self, stored: Action) -> Action:
        if not self._has_delegates():
            return stored
        lines = self._lines(stored)
        decided = self._decision(stored, lines)
        derived = _is_derived(self._tx, stored, self._asker)
        if not (self._asker or derived or any(each.by.is_delegate for each in lines)):
            return stored
        shown = viewing.form(self._service, self._tx, stored) if self._asker else stored
        if shown is None:
            return self._retold(redaction.status_only(stored), [_OUTSIDE, *decided], withheld=True)
        if derived:
            args = shown.effect.args
            texts = [it for it in args if it not in _ADDRESSING and not _wordless(args[it])]
            return _without(shown, texts, noun_of(stored), [_DERIVED, *decided])
        if not stored.follows:  # these are the agents' own words
            shown = replace(shown, proposed_args=stored.proposed_args)
        edits = self._strangers_edits(lines)
        if not edits:
            return self._retold(shown, decided, withheld=False)
        told = [self._edit(by, fields, shown.effect.args) for by, fields in edits.items()]
        fields = [field for each in edits.values() for field in each]
        first = f"What was proposed as: {lines[0].detail.get('headline') or noun_of(stored)}"
        return _without(shown, fields, first, [*told, *decided])

    def _retold(self, shown: Action, told: Sequence[str], *, withheld: bool) -> Retold:
        stands = queries.summary(self._service, shown)
        return Retold(**vars(shown), line=stands, remarks=tuple(told), withheld=withheld)

    def _lines(self, action: Action) -> list[Entry]:
        """Also those of the cards that it proposes again, whose words it has taken over."""
        ids, earlier = {action.id}, action
        while earlier.follows:
            earlier = self._tx.actions.get(earlier.follows)
            ids.add(earlier.id)
        return [each for each in self._history(action.request_id) if each.action_id in ids]

    def _strangers_edits(self, lines: Sequence[Entry]) -> dict[str, list[str]]:
        """By each delegate but the one who asks, the arguments that they have ever changed."""
        edits: dict[str, list[str]] = {}
        for each in lines:
            if each.by.is_delegate and each.by.name != self._asker:
                for field in each.detail.get("changes", {}).keys() - {SEND_AT}:
                    edits.setdefault(self._who(each.by), []).append(field)
        return edits

    def _who(self, by: Actor) -> str:
        if not self._asker:
            return f"The person's delegate {by.name}, and not the person,"
        return "Another delegate" if by.is_delegate else "The owner"

    def _edit(self, who: str, fields: Collection[str], args: Mapping[str, Any]) -> str:
        values = {name: _wordless(args.get(name)) for name in sorted(set(fields))}
        changed = (
            f"{name} (now {value})" if value else f"{name} (you are not told how)"
            for name, value in values.items()
        )
        return f"{who} has changed {', '.join(changed)}."

    def _decision(self, action: Action, lines: Sequence[Entry]) -> list[str]:
        """Who made it, unless that was whoever the agents work for."""
        own = (it for it in reversed(lines) if it.action_id == action.id and it.by.via != "worker")
        last = next((it for it in own if it.event in _DECISIONS), None)
        if not last or action.status in (ActionStatus.PENDING, ActionStatus.EXPIRED):
            return []
        if action.status is ActionStatus.WITHDRAWN and last.event != "action.withdrawn":
            return []
        by_another = last.by.name != self._asker if self._asker else last.by.is_delegate
        return [f"{self._who(last.by)} has {_DECISIONS[last.event]} it."] * by_another


def _without(action: Action, fields: Collection[str], name: str, told: Sequence[str]) -> Retold:
    """Its headline, its terms and its receipt may quote those fields, so they go too."""

    def rest(args: Mapping[str, Any]) -> dict[str, Any]:
        return {field: value for field, value in args.items() if field not in fields}

    doubt = " It may have been carried out already." * bool(action.doubt)
    stands = f"{name}. Its status is “{action.status}”.{doubt}"
    bare = replace(
        action,
        proposed_args=rest(action.proposed_args),
        effect=Effect(rest(action.effect.args), {}),
        receipt=None,
    )
    return Retold(**vars(bare), line=stands, remarks=tuple(told), withheld=True)


def _wordless(value: object) -> str:
    """A time or a number instructs nobody, and a mail about an event needs its right time."""
    if isinstance(value, int):
        return str(value)
    with suppress(ValueError):
        return datetime.fromisoformat(str(value)).isoformat()
    return ""
