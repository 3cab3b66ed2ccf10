"""Deciding by the owner's standing rules."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from assistant.accounts.mail.folders import choose
from assistant.accounts.naming import MAIN
from assistant.actions import load
from assistant.actions.calendar.apply_calendar_mail import ApplyCalendarMail
from assistant.actions.fields import MAX_IDS
from assistant.actions.forms import SEND_AT
from assistant.actions.mail.clearing.folders import Place
from assistant.actions.mail.file_email import FileEmail
from assistant.actions.mail.writing import Writing
from assistant.errors import Forbidden, Refusal
from assistant.features.rules import store
from assistant.features.rules.matching import EMPTIED, Proposal, Rule
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Reason, Request, Role
from assistant.service import Service
from assistant.service.decisions import decide, plans


def unless_blocked(service: Service, tx: Transaction, action: Action) -> Action:
    """Reject the action if a rule blocks it, whoever asked."""
    for rule in store.active(tx, service.local(tx.now)):
        if blocks(service, rule, action):
            return _reject(service, tx, rule, action)
    return action


def block_waiting(service: Service, tx: Transaction, rule: Rule) -> None:
    """For a new block. A card that the owner has edited holds their own words, and stays."""
    for listed in tx.actions.having(ActionStatus.PENDING):
        if blocks(service, rule, listed) and not _last_edited_by_owner(tx, listed):
            # Each rejection counts as a use, and may have put a warning on this card.
            _reject(service, tx, store.get(tx, rule.id), tx.actions.get(listed.id))


def _last_edited_by_owner(tx: Transaction, action: Action) -> bool:
    if not (action.edited and action.editor):
        return action.edited
    lines = (it for it in tx.history.of_requests([action.request_id]) if it.action_id == action.id)
    # A new time alone changes none of the words.
    edits = [it for it in lines if set(it.detail.get("changes", ())) - {SEND_AT}]
    return bool(edits) and edits[-1].by.is_owner


def check_unblocked(service: Service, tx: Transaction, action: Action) -> None:
    """Only the owner overrules a block. Its name and its list are theirs too, and are not told."""
    if any(blocks(service, rule, action) for rule in store.active(tx, service.local(tx.now))):
        raise Forbidden(
            "Nothing was changed: a standing rule blocks this, and only the owner can overrule it.",
            code="blocked",
        )


def blocks(service: Service, rule: Rule, action: Action) -> bool:
    applies = rule.blocks and action.role is not Role.QUESTION
    if not applies:
        return False
    others = tuple(load(action, service.now()).amounts_to())
    return rule.condition.covers(replace(proposal_of(service, action), amounts_to=others))


def _reject(service: Service, tx: Transaction, rule: Rule, action: Action) -> Action:
    store.count_use(tx, rule, service.local(tx.now))
    why, status = f"Blocked by the standing rule “{rule.name}”.", ActionStatus.REJECTED
    return tx.actions.move(action, status, rule.actor, message=why, reason=Reason.BLOCKED)


def gather(service: Service, request_id: str, shown: Collection[str]) -> list[Proposal]:
    """The request's new actions, events first: a mail has a warning until its event is decided.

    It may list the folders, so call it outside a transaction.
    """
    with service.ledger.read() as tx:
        rules = store.active(tx, service.local(tx.now))
        actions = tx.actions.of_requests(request_id) if rules else []
    new = [action for action in actions if action.id not in shown and _is_untouched(action)]
    new.sort(key=lambda action: action.role is not Role.EVENT)
    found = [proposal_of(service, each) for each in new]
    # No such rule can be made, but a folder can be given the role of the trash later.
    filed_to = {rule.condition.folder for rule in rules} - {None}
    roles_known = {action.id for action in new if action.effect.terms.get("places")}
    return [
        replace(each, discards=_is_emptied(service, each.folder))
        if each.folder and each.folder in filed_to and each.action_id not in roles_known
        else each
        for each in found
    ]


def approve_covered(
    service: Service, tx: Transaction, request: Request, proposals: Sequence[Proposal]
) -> None:
    """Approve what a rule covers. At a pause, all that was proposed side by side is known."""
    if not proposals or tx.requests.get(request.id).backed_up_at:
        return
    origin, now = tx.threads.origin(request.thread_id), service.local(tx.now)
    for proposal in proposals:
        action = tx.actions.get(proposal.action_id)
        if _is_untouched(action):  # a block may have been made since it was proposed
            action = unless_blocked(service, tx, action)
        # Nobody watches a feature's thread, and a stranger's mail may have started it.
        if service.feature_behind(origin):
            continue
        if not _is_untouched(action) or action.reverses or _has_warning(service, tx, action):
            continue
        if not all(map(_runs_smoothly, tx.actions.of_requests(request.id))):
            continue
        for rule in store.active(tx, now):
            if rule.approves(proposal, origin, now):
                store.count_use(tx, rule, now)
                decide.approve_in(service, tx, action, rule.actor)
                break


def proposal_of(service: Service, action: Action) -> Proposal:
    kind = load(action, service.now())
    if isinstance(kind, Writing):
        # A block holds for a draft too, which is one tap from being sent.
        unusual = kind.has_files or kind.changes_sender or kind.draft
        name, recipients = kind.terms.account, tuple(kind.letter().recipients)
        account = "" if name == MAIN else action.effect.accounts[name].lower()
        return Proposal(action.id, action.tool, recipients, unusual=unusual, account=account)
    if isinstance(kind, FileEmail):
        # A rule's cap counts cards, and its maker meant a few mails and a folder that is there.
        unusual = len(kind.sources()) > MAX_IDS or kind.terms.makes_folder
        folder = kind.terms.destination
        filing = Proposal(action.id, action.tool, (), folder, kind.senders(), unusual=unusual)
        return _across_accounts(filing, [*kind.places().values()]) if kind.terms.places else filing
    if isinstance(kind, ApplyCalendarMail):
        return of_mailed(kind, action.id)
    return Proposal(action.id, action.tool, tuple(kind.people()))


def _across_accounts(filing: Proposal, places: Sequence[Place]) -> Proposal:
    """A rule's folder has to be the destination in each of them, by its name or by its role."""
    name, *other_names = {each.name for each in places}
    role, *other_roles = {each.role for each in places}
    return replace(
        filing,
        folder=None if other_names else name,
        role=None if other_roles else role,
        discards=any(each.role in EMPTIED for each in places),
    )


def of_mailed(kind: ApplyCalendarMail, action_id: str = "") -> Proposal:
    senders, unusual = (kind.terms.mail_from,), kind.verdict.kind != "reply"
    return Proposal(action_id, kind.tool, tuple(kind.people()), senders=senders, unusual=unusual)


def _is_untouched(action: Action) -> bool:
    """Whatever sends a card back, or changes it, raises its revision."""
    return action.status is ActionStatus.PENDING and action.revision == 1 and not action.follows


def _runs_smoothly(action: Action) -> bool:
    """After a setback or a word from the person, the model may try the same in other words."""
    if action.role is Role.QUESTION:
        return action.status is ActionStatus.ANSWERED
    return action.revision == 1 and (not action.status.ended or action.status is ActionStatus.DONE)


def _has_warning(service: Service, tx: Transaction, action: Action) -> bool:
    now = service.local(tx.now)
    return bool(
        action.effect.warnings
        or load(action, now).notices(service.accounts.owner, now)
        or plans.notices(action, tx.actions.of_requests(action.request_id))
    )


def _is_emptied(service: Service, folder: str) -> bool:
    try:
        mailbox = service.accounts.named(MAIN).needed_mailbox()
        return choose(mailbox.folders(), folder).role in EMPTIED
    except Refusal:
        return True
