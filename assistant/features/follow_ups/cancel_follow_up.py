"""Ending a follow-up through a card."""

from collections.abc import Iterator
from datetime import datetime

from assistant.actions.cards import Fact, Preview
from assistant.actions.ending import Ending, EndingTerms
from assistant.dates import describe_time
from assistant.errors import NotFound
from assistant.features.follow_ups import store
from assistant.features.follow_ups.service import TOO_LATE, cancel_in
from assistant.features.follow_ups.store import Watch
from assistant.ledger.database import Transaction
from assistant.ledger.records import ASSISTANT, Action
from assistant.service.awaiting import cards

_ENDED = "This follow-up has ended already."


class WatchTerms(EndingTerms):
    subject: str  # empty if its card did not name the mail
    awaiting: tuple[str, ...]
    deadline: datetime


class CancelFollowUp(Ending[WatchTerms]):
    tool = "cancel_follow_up"
    icon = "history"
    terms_type = WatchTerms
    known_as = "followup nudge"

    @classmethod
    def every(cls, tx: Transaction, now: datetime) -> Iterator[WatchTerms]:
        for watch in store.every(tx, 0):
            if _is_open(tx, watch):
                yield WatchTerms(
                    id=watch.id,
                    made_by=watch.action_id,
                    subject=watch.subject,
                    awaiting=tuple(watch.awaiting),
                    deadline=watch.deadline.astimezone(now.tzinfo),
                )

    def thing(self) -> str:
        about = self.terms.subject and f" on “{self.terms.subject}”"
        return f"the follow-up{about} that waits for {' or '.join(self.terms.awaiting)}"

    def preview(self, now: datetime) -> Preview:
        terms = self.terms
        facts = (
            *([Fact("Mail", terms.subject)] if terms.subject else []),
            Fact("Waiting for", " or ".join(terms.awaiting)),
            Fact("Until", describe_time(terms.deadline)),
            Fact("Then", "No nudge is proposed, and one that waits is withdrawn."),
        )
        return Preview("Cancel a follow-up", facts)

    def hindrance(self, tx: Transaction) -> str:
        try:
            watch = store.get(tx, self.terms.id)
        except NotFound:
            return _ENDED
        if not _is_open(tx, watch):
            return _ENDED
        return TOO_LATE if (nudge := _nudge(tx, watch)) and nudge.begun else ""

    def end(self, tx: Transaction) -> None:
        watch = store.get(tx, self.terms.id)
        cancel_in(tx, watch, _nudge(tx, watch), ASSISTANT)


def _nudge(tx: Transaction, watch: Watch) -> Action | None:
    return next(reversed(cards.of(tx, watch.nudge_request_id)), None)


def _is_open(tx: Transaction, watch: Watch) -> bool:
    """Its row learns only at the next look what has become of its nudge."""
    nudge = _nudge(tx, watch)
    return cards.is_open(nudge) if nudge else not watch.status.ended
