"""A nudge: a reply to one's own mail, for those who have not answered it."""

from collections.abc import Sequence

from assistant.accounts import NO_MAILBOX
from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.ledger.records import Effect
from assistant.service import Service
from assistant.service.awaiting import cards
from assistant.service.decisions import review


def draft(
    service: Service, message_id: str, to: Sequence[str], body: str, doubts: Sequence[str]
) -> Effect:
    """It reads mail, so call it outside a transaction."""
    args = {"message_id": message_id, "to": list(to), "body": body}
    _, effect = review.look(service, ReplyToEmail.resolve(args, service.now()))
    return cards.with_warnings(effect, warnings(service, doubts))


def warnings(service: Service, doubts: Sequence[str]) -> list[str]:
    blind = [] if service.accounts.sees_mail else [f"The answer may have come. {NO_MAILBOX}"]
    return [*doubts, *blind]
