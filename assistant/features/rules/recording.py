"""Recording guests' replies. A card is made only together with the rule's approval of it."""

from contextlib import suppress

from assistant.access.tokens import OWNER_NAME
from assistant.accounts import calendar_mail
from assistant.accounts.calendar_mail import CalendarMail
from assistant.actions.calendar.apply_calendar_mail import ApplyCalendarMail
from assistant.errors import Invalid, NotFound
from assistant.features.rules import applying, store
from assistant.features.rules.matching import Proposal, Rule, RuleType
from assistant.ledger.database import Transaction
from assistant.ledger.records import Actor
from assistant.service import Service, invitations
from assistant.service.decisions import decide, review

ASKER = Actor("rule", "mail")  # no token or rule can have this name


def record_replies(service: Service) -> None:
    """Without such a rule, it does not even look at the mail."""
    with service.ledger.read() as tx:
        rules = store.active(tx, service.local(tx.now))
    if not any(rule.condition.type is RuleType.REPLIES for rule in rules):
        return
    for item in calendar_mail.waiting(service.accounts, service.now()).items:
        if item.kind == "reply" and not item.verdict.relayed:
            with suppress(Invalid, NotFound):  # the mail or the event has changed just now
                _record(service, item)


def _record(service: Service, item: CalendarMail) -> None:
    with service.ledger.read() as tx:
        if not _rule_for(service, tx, item):
            return
    asked = ApplyCalendarMail.resolve({"message_id": item.id}, service.now())
    kind, effect = review.look(service, asked)
    assert isinstance(kind, ApplyCalendarMail)
    with service.write() as tx:
        rule, now = _rule_for(service, tx, item), service.local(tx.now)
        if rule and not effect.warnings and rule.condition.covers(applying.of_mailed(kind)):
            action = invitations.add_card(service, tx, kind.tool, effect, ASKER, item.id)
            store.count_use(tx, rule, now)
            decide.approve_in(service, tx, action, rule.actor)


def _rule_for(service: Service, tx: Transaction, item: CalendarMail) -> Rule | None:
    """Each mail is recorded once, so an undo stands. One event's replies take turns."""
    now, rules = service.local(tx.now), store.active(tx, service.local(tx.now))
    proposal = Proposal("", ApplyCalendarMail.tool, (), senders=(item.sender,))
    if any(rule.blocks and rule.condition.covers(proposal) for rule in rules):
        return None
    if tx.requests.with_key(ASKER.name, item.id):
        return None
    for action in invitations.unfinished(tx):
        is_its_own = invitations.subject_of(action.effect) == item.id
        writes_soon = not action.needs_person and action.effect.terms["uid"] == item.message.uid
        if is_its_own or writes_soon:
            return None
    return next((rule for rule in rules if rule.approves(proposal, OWNER_NAME, now)), None)
