"""The mail that a follow-up is about when it names none: the one that its own request sends."""

from collections.abc import Collection
from dataclasses import dataclass

from assistant.accounts.mail.compose import Letter
from assistant.actions import load
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus


@dataclass(frozen=True)
class Companion:
    action: Action
    letter: Letter

    @property
    def gone(self) -> bool:
        return self.action.status in (ActionStatus.DONE, ActionStatus.PARTIAL)


def find(tx: Transaction, follow_up: Action, awaiting: Collection[str]) -> Companion | None:
    """The mail to these people that has gone or may yet go. Of several, the nearest."""
    request = tx.requests.get(follow_up.request_id)
    found = []
    for action in tx.actions.of_requests(request.id):
        letter = load(action, tx.now).letter()
        if letter and {*map(str.lower, awaiting)} <= {*map(str.lower, [*letter.to, *letter.cc])}:
            found.append(Companion(action, letter))
    standing = [each for each in found if each.gone or not each.action.status.ended]
    replaceable = [
        each
        for each in found
        if each.action.can_be_proposed_again
        or (each.action.changes_wanted and not request.status.ended)
    ]
    return min(
        standing or replaceable, key=lambda each: abs(each.action.seq - follow_up.seq), default=None
    )
