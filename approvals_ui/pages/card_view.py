"""A card, as the templates need it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from zlib import crc32

from approvals_ui.pages.sign_in import actor
from approvals_ui.site import service
from assistant import dates
from assistant.access.tokens import OWNER_NAME
from assistant.accounts.naming import MAIN
from assistant.actions import DRAFT, is_draft, load, noun_of
from assistant.actions.cards import Card, Layout, Preview
from assistant.actions.fields import FormField, Option
from assistant.actions.mail.letters import is_outsider
from assistant.ledger.records import Action, ActionStatus, Actor, Request
from assistant.service.decisions.needed_accounts import gone, is_beyond_repair
from assistant.service.delegates import authority, redaction
from assistant.service.execution.outcomes import MAX_ATTEMPTS
from assistant.service.reading import people, queries
from assistant.service.reading.inbox import Plan

_UNNAMED = {"delegate": "another delegate", "token": "a program", "rule": "a rule"}


@dataclass(frozen=True)
class CardView:
    noun: str
    headline: str
    preview: Preview
    decisions: tuple[str, ...]
    icon: str = "other"
    layout: Layout = "other"
    badges: Mapping[str, list[str]] = field(default_factory=dict)  # by address, in lower case
    lists: Sequence[FormField] = ()
    other_senders: Sequence[Option] = ()
    is_draft: bool = False
    can_be_draft: bool = False
    can_go_later: bool = False


def view_of(action: Action) -> CardView:
    noun, card = noun_of(action), queries.card(service(), action)
    if card.preview is queries.UNSHOWN:
        return CardView(noun, noun, card.preview, ("reject",))
    if redaction.is_withheld(action):
        return CardView(noun, card.headline, card.preview, ())
    kind, badges = load(action, service().now()), _badges(action, card)
    accounts = service().accounts
    decisions, senders = kind.decisions, kind.up_to_date(accounts).options().get("sender", ())
    if is_beyond_repair(service().whole.accounts, action.effect):
        decisions, senders = ("reject",), ()
    elif not has_its_accounts(action):
        decisions = tuple(each for each in decisions if each != "approve")
    # The address of an account that was removed may be another's now.
    own = action.effect.terms.get("sender") if has_its_accounts(action) else None
    return CardView(
        noun,
        card.headline,
        card.preview,
        decisions,
        kind.icon,
        kind.layout,
        badges,
        card.lists,
        other_senders=[each for each in senders if each.value != own],
        is_draft=is_draft(action.tool, action.effect.args),
        can_be_draft=DRAFT in type(kind).model_fields,
        can_go_later=kind.can_be_set_for_later,
    )


def has_its_accounts(action: Action) -> bool:
    return not gone(service().whole.accounts, action.effect)


def may_take_back(action: Action) -> bool:
    """Whether the reader may undo or stop it."""
    if not service().delegate:
        return True
    with service().ledger.read() as tx:
        return authority.may_take_back(tx, action, actor())


def version(action: Action, plan: Plan | None = None) -> str:
    """It differs whenever the card would look different."""
    holder = plan.holder_of(action) if plan else None
    held = plan and (holder and holder.effect.headline, bool(plan.held_by(action)))
    progress = (action.attempts, action.journal, action.due_at, action.setback_at, action.reason)
    shown = (progress, held, action.followed_by, action.reversal, action.effect.warnings)
    return f"{action.status} {action.revision} {crc32(ascii(shown).encode())}"


def _badges(action: Action, card: Card) -> dict[str, list[str]]:
    """Who is outside goes by the organisation of the account that sends."""
    accounts = service().accounts
    owner = accounts.homes().get(action.effect.terms.get("account", MAIN), accounts.owner)
    new = {w.about for w in action.effect.warnings if w.code == "new_recipient"}
    return {
        address.lower(): ["new"] * (address in new) + ["outside"] * is_outsider(owner, address)
        for address in card.people
    }


def provenance(action: Action, plan: Plan) -> list[str]:
    """What a card's heading says beside its noun."""
    editors = plan.editors.get(action.id, ())
    is_edited = action.edited or any(each.is_delegate for each in editors)
    editing = " and ".join(dict.fromkeys(someone_else(each) or "you" for each in editors))
    verbs = {ActionStatus.REJECTED: "rejected", ActionStatus.ANSWERED: "answered"}
    deeds = [
        # A delegate would read "asked by the owner" on nearly every card.
        ("asked", None if plan.asker and plan.asker.is_owner else someone_else(plan.asker)),
        ("edited", editing if is_edited else None),
        (verbs.get(action.status, "approved"), someone_else(plan.deciders.get(action.id))),
    ]
    unsigned = {"proposed again": action.follows, "edited": is_edited and not editors}
    return [remark for remark, applies in unsigned.items() if applies] + _by_whom(deeds)


def delegates_behind(requests: Sequence[Request]) -> dict[str, list[str]]:
    """For the owner's lists of requests: by id, what delegates have done in each."""
    found = people.of_requests(service(), [each.id for each in requests])
    return {request_id: _delegates_deeds(behind) for request_id, behind in found.items()}


def _delegates_deeds(behind: people.People) -> list[str]:
    deeds = [("asked", behind.asker), *(("decided", each) for each in behind.deciders.values())]
    return _by_whom((verb, someone_else(by)) for verb, by in deeds if by and by.is_delegate)


def _by_whom(deeds: Iterable[tuple[str, str | None]]) -> list[str]:
    """Each person is named once, as in "asked, edited and approved by the delegate “Pat”"."""
    verbs: dict[str, list[str]] = {}
    for verb, who in dict.fromkeys(deeds):
        if who:
            verbs.setdefault(who, []).append(verb)
    return [
        f"{' and '.join(filter(None, [', '.join(others), last]))} by {who}"
        for who, (*others, last) in verbs.items()
    ]


def message_label(action: Action, plan: Plan) -> str:
    decider = plan.deciders.get(action.id)
    noun = {ActionStatus.ANSWERED: "answer", ActionStatus.REJECTED: "reason"}.get(action.status)
    if not noun or (decider and not people.is_person(decider)):
        return ""
    return f"Their {noun}: " if someone_else(decider) else f"Your {noun}: "


def is_own(asker: Actor | None) -> bool:
    """Whether the reader has made the request."""
    return people.is_reader(service(), asker)


def speaks_to_agents(plan: Plan) -> bool:
    """Whether the reader's notes and answers reach the agents of this request."""
    between_people = service().delegate or (plan.asker and plan.asker.is_delegate)
    return is_own(plan.asker) or not between_people


def state(action: Action, plan: Plan) -> str:
    """What a card's badge says: its status, or something more telling."""
    if action.stuck:
        return "stuck"
    if plan.holder_of(action):
        return "held"
    if action.reversal and action.taken_back:
        return action.reversal.label.lower().replace(" ", "-")
    return "later" if action.later else action.status


def departure(action: Action, holder: Action | None = None) -> str:
    """When an approved action is to happen."""
    now = service().now()
    due = service().local(action.due_at or now)
    if holder and action.effect.relies_on:
        is_clash = any(clash.freed_by for clash in action.effect.clashes)
        until = "its time is free" if is_clash else "another part of its plan is done"
        return f"Held until {until}. First deal with this: {holder.effect.headline}."
    if holder:
        then = f", and not before {dates.describe_time(due)}" if action.later and due > now else ""
        return f"Held until you have dealt with this plan's event{then}."
    if action.status is ActionStatus.RUNNING:
        return "It is being tried right now."
    if action.later and due > now:
        return f"Goes out on {dates.describe_time(due)}."
    if due <= now:
        return "Goes ahead as soon as it can."
    if action.attempts:
        return f"Next try at {due:%H:%M:%S}. That is try {action.attempts + 1} of {MAX_ATTEMPTS}."
    return f"Goes ahead at {due:%H:%M:%S}."


def someone_else(who: Actor | None) -> str | None:
    """The person, token, rule or background work that acted, unless that was the reader."""
    if not who or people.is_reader(service(), who):
        return None
    if who.name == OWNER_NAME:
        return "the owner"
    if who.is_delegate or who.via in ("token", "rule"):
        sort, name = "delegate" if who.is_delegate else who.via, people.name_of(service(), who)
        return f"the {sort} “{name}”" if name else _UNNAMED[sort]
    return next((it.label for it in service().features if it.actor == who), None)
