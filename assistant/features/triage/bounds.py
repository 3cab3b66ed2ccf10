"""What a draft's request may propose. Its agent has read a stranger's words, and may obey them."""

from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.errors import Invalid
from assistant.features.triage import entries, slots
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action
from assistant.service import Service


def check(service: Service, tx: Transaction, action: Action) -> None:
    """Raises Invalid for all but one reply to the mail, until the owner asks for changes."""
    for entry in entries.oldest(tx, entries.table.c.request_id == action.request_id):
        proposed, args = tx.actions.of_requests(action.request_id), action.effect.args
        if any(each.changes_wanted for each in proposed):
            return
        is_reply = action.tool == ReplyToEmail.tool and args["message_id"] == entry.message_id
        if not is_reply or len(proposed) > 1:
            only = f"This task allows one {ReplyToEmail.tool}, to {entry.message_id}, and no more."
            raise Invalid({action.tool: only})
        if added := [name for name in ("to", "cc", "bcc") if args[name]]:
            raise Invalid(dict.fromkeys(added, "Leave this out. Only the person may add people."))
        slots.check_offered(service, entry, args["body"])
