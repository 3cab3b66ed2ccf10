"""One look at the mailbox for a follow-up, and finding the mail that it is about."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import timedelta

from assistant.accounts.mail import Query, Summary
from assistant.accounts.mail.compose import Letter
from assistant.actions import load
from assistant.actions.fields import printable_line
from assistant.actions.mail import originals
from assistant.errors import NotFound, Refusal
from assistant.features.follow_ups import answers, nudges
from assistant.features.follow_ups.answers import Meaning
from assistant.features.follow_ups.store import Status, Watch
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Effect
from assistant.service import Service

MAX_DOUBTS = 5
_LATEST_SENT = 50


class Unsent(Refusal):
    """The mail will not go, by a decision that the person knows of."""


@dataclass(frozen=True)
class Findings:
    watch: Watch  # with what the look has added
    answer: str = ""  # who answered, and when
    bounces: Mapping[str, str] = field(default_factory=dict)  # what to tell, by the report's id
    nudge: Effect | None = None


def look(service: Service, watch: Watch, *, overdue: bool) -> Findings:
    """Raises NotFound while the mail is not in the mailbox, and any error of the accounts."""
    accounts, zone = service.accounts, service.accounts.owner.zone
    try:
        mail = accounts.mailbox.read(watch.message_id) if watch.message_id else None
    except NotFound:
        raise NotFound("The mail is no longer in your mailbox.") from None
    mail = mail or accounts.mailbox.read(_sent_copy(service, watch).id)
    reporters = answers.REPORTERS if watch.status is Status.WATCHING else ()
    arrivals = answers.since(accounts, mail, watch.awaiting, seen=watch.seen, also_from=reporters)
    watch = replace(watch, message_id=mail.summary.id, subject=originals.subject(mail.summary))

    doubts, bounces = [*watch.doubts], {}
    for arrival in arrivals:
        summary = arrival.summary
        who, when = originals.author(summary), originals.sent_at(summary, zone)
        about = f"“{printable_line(originals.subject(summary), 100)}”"
        if arrival.meaning is Meaning.ANSWER:
            return Findings(watch, answer=f"{who} answered on {when}.")
        if arrival.meaning is Meaning.PERHAPS:
            doubts.append(f"{who} wrote {about} on {when}. That may be the answer.")
        elif arrival.meaning is Meaning.BOUNCE:
            doubts.append(f"Your mail may not have arrived: see the report {about} of {when}.")
            bounces[summary.id] = doubts[-1]
    seen = [*watch.seen, *(arrival.summary.id for arrival in arrivals)]
    watch = replace(watch, seen=seen, doubts=doubts[-MAX_DOUBTS:], note="")
    return Findings(watch, bounces=bounces, nudge=nudges.draft(service, watch) if overdue else None)


def _sent_copy(service: Service, watch: Watch) -> Summary:
    """Known by its Message-ID, so that no other mail with its subject is taken for it."""
    with service.ledger.read() as tx:
        sent = own_mail(tx, tx.actions.get(watch.action_id), watch.awaiting)
    if not sent:
        raise Unsent("The mail was not sent.")
    if not sent.gone:
        raise NotFound("The mail has not been sent.")
    if sent.action.updated_at >= watch.deadline:
        raise NotFound("The mail went only after the deadline.")
    mailbox, day = service.accounts.mailbox, sent.action.updated_at.date() - timedelta(days=2)
    query = Query(recipient=watch.awaiting[0], since=day)
    for each in mailbox.search(query, 0, _LATEST_SENT).items:
        alike = each.subject.split() == sent.letter.subject.split()
        if alike and mailbox.read(each.id).message_id.startswith(f"<{sent.action.key}@"):
            return each
    raise NotFound("The mail has no copy in Sent.")


@dataclass(frozen=True)
class OwnMail:
    """What a follow-up is about when it names no mail: the one that its own request sends."""

    action: Action
    letter: Letter

    @property
    def gone(self) -> bool:
        return self.action.status in (ActionStatus.DONE, ActionStatus.PARTIAL)


def own_mail(tx: Transaction, follow_up: Action, awaiting: Collection[str]) -> OwnMail | None:
    """The mail to these people that has gone or may yet go. Of several, the nearest."""
    request = tx.requests.get(follow_up.request_id)
    found = []
    for action in tx.actions.of_requests(request.id):
        letter = load(action, tx.now).letter()
        if letter and {*map(str.lower, awaiting)} <= {*map(str.lower, [*letter.to, *letter.cc])}:
            found.append(OwnMail(action, letter))
    in_hand = [each for each in found if each.gone or not each.action.status.ended]
    replaceable = [
        each
        for each in found
        if each.action.can_be_proposed_again
        or (each.action.changes_wanted and not request.status.ended)
    ]
    return min(
        in_hand or replaceable, key=lambda each: abs(each.action.seq - follow_up.seq), default=None
    )
