"""A follow-up's nudge: a request that code answers, with a reply that waits for the person."""

from dataclasses import replace

from assistant.accounts.mail.tagged import tag_in
from assistant.actions.mail.reply_to_email import ReplyToEmail
from assistant.dates import describe_time
from assistant.features.follow_ups.store import FOLLOW_UP, Status, Watch
from assistant.ledger.database import Transaction
from assistant.ledger.records import Effect
from assistant.service import Service
from assistant.service.awaiting import cards
from assistant.service.awaiting.nudges import why_unseen
from assistant.service.delegates import sources


def propose(service: Service, tx: Transaction, watch: Watch, effect: Effect) -> Watch:
    deadline = describe_time(service.local(watch.deadline))
    unseen = why_unseen(service.accounts, tag_in(effect.args["message_id"]))
    cause = "No mail could be seen" if unseen else "No answer had come"
    request_id = cards.propose(
        service,
        tx,
        FOLLOW_UP,
        ReplyToEmail.tool,
        sources.inherited(tx, effect, watch.action_id),
        title=f"Nudge to {', '.join(effect.args['to'])}: {watch.subject}",
        task="A follow-up reached its deadline, and drafted a nudge.",
        answer=f"{cause} by {deadline}, so the nudge was drafted as you worded it.",
    )
    return replace(watch, status=Status.NUDGING, nudge_request_id=request_id)
