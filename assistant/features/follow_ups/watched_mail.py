"""The mail that a follow-up is about when it names none: the one that its own request sends."""

from collections.abc import Collection
from dataclasses import dataclass

from assistant.accounts.mail.compose import Letter
from assistant.actions.mail import MAIL_KINDS
from assistant.actions.mail.letters import Mailing
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus

_MAILINGS = {kind.tool: kind for kind in MAIL_KINDS if issubclass(kind, Mailing)}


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
        if kind := _MAILINGS.get(action.tool):
            letter = kind.resolve(action.effect.args, tx.now).under(action.effect.terms).letter()
            if set(map(str.lower, awaiting)) <= set(map(str.lower, [*letter.to, *letter.cc])):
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
