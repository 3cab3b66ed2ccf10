"""A card as a message: all that the page shows of it, or else no button to approve it."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import partial

from assistant.access.tokens import OWNER_NAME
from assistant.accounts.naming import MAIN
from assistant.actions import kind_of, noun_of
from assistant.actions.cards import Card, Fact
from assistant.actions.fields import Control, FormField
from assistant.actions.mail.letters import is_outsider
from assistant.dates import describe_time
from assistant.features.chat import text
from assistant.features.chat.messenger import Button, Message, Messenger, Span
from assistant.features.chat.text import Line, block, quoted, strong
from assistant.ledger.records import Action, ActionStatus, Actor, Caution, Role
from assistant.service import Service
from assistant.service.decisions import needed_accounts, plans, timing
from assistant.service.reading import inbox, queries
from assistant.service.reading.inbox import Plan
from assistant.service.requests.outcome import Result, result_of
from assistant.service.requests.state import awaited

_TOO_LONG = "It is too long to be shown whole, so it cannot be approved here."
_HIDDEN = "It holds hidden characters, shown as ⟨U+…⟩, so it cannot be approved here."
_UNUSABLE = "It cannot be approved as it is."
_CUT = "\n[The rest is left out.]"
_OWN_LABEL = re.compile(r"[A-Za-z0-9 ]{1,24}")  # any other may hold a name or a folder
_OTHER_DECISIONS = (ActionStatus.REJECTED, ActionStatus.ANSWERED)
_WAYS = {"page": "on the page", "api": "through the API", "command": "by command"}


class Verb(StrEnum):
    APPROVE = "approve"
    REJECT = "reject"
    CHANGE = "change"
    ANSWER = "answer"
    UNDO = "undo"
    EXPLAIN = "explain"  # it only says how the card stands
    SHOW = "show"


@dataclass(frozen=True)
class CardView:
    action: Action
    message: Message
    standing: str
    obstacle: str  # why it cannot be approved here
    call: str  # what it needs the person for. It differs when they should look again.
    seals: tuple[str, ...]  # an Approve counts only if it carries one of these
    takes_words: bool  # whether an agent would read an answer or a note


def button(label: str, verb: Verb, action: Action, seal: str = "") -> Button:
    sealed = f":{seal}" if verb is Verb.APPROVE else ""
    return Button(label, f"{verb}:{action.id}:{action.revision}{sealed}")


def view_of(service: Service, messenger: Messenger, action_id: str) -> CardView:
    """Raises NotFound."""
    with service.ledger.read() as tx:
        stored = tx.actions.get(action_id)
        is_heard = tx.actions.is_heard(stored, Actor(OWNER_NAME, messenger.name))
    [plan] = inbox.plans(service, [stored.request_id])
    action = next(each for each in plan.actions if each.id == action_id)
    card = queries.card(service, action)
    body = list(_content(service, action, card))
    content = [*_warnings(action), [], *body]
    takes_words = is_heard and (action.role is Role.QUESTION or awaited(action, plan.request))
    standing = _standing(service, action, plan, takes_words=takes_words)
    link = f"{service.pages_url()}/actions/{action.id}"
    head = [_heading(service, action, plan), [standing], *_aftermath(action, link)]
    seals = _seals(body, action.effect.warnings)
    obstacle = ""
    if action.status is ActionStatus.PENDING and action.role is not Role.QUESTION:
        obstacle = _obstacle(service, action, card, [*head, *content])
        if not (obstacle or messenger.fits(text.message(*head, *content))):
            obstacle = _TOO_LONG
        head += [[strong(obstacle), f" Open it on the page: {link}"]] if obstacle else []
    shown, _ = text.split(messenger, text.message(*head, *content), _CUT)
    if row := _buttons(action, obstacle, seals[0], takes_words=takes_words):
        shown = replace(shown, buttons=(row,))
    return CardView(action, shown, standing, obstacle, _call(action, content), seals, takes_words)


def title(action: Action) -> Line:
    return [text.short(action.effect.headline or noun_of(action))]


def retired(action: Action) -> Message:
    """For a message that another has taken the place of."""
    return text.message(title(action), ["This message is out of date. What needs you: /waiting"])


def digest(shown: object) -> str:
    return hashlib.sha256(ascii(shown).encode()).hexdigest()[:16]


def _obstacle(service: Service, action: Action, card: Card, content: list[Line]) -> str:
    unreadable = card.preview is queries.UNSHOWN or queries.UNREADABLE in action.effect.warnings
    if unreadable or needed_accounts.gone(service.accounts, action.effect):
        return _UNUSABLE
    return _HIDDEN if text.hides_something(content) else ""


def _seals(body: list[Line], warnings: Sequence[Caution]) -> tuple[str, str]:
    """A digest of what is shown, since warnings can come with no new revision, as a time passes.

    The second is of the card while its plan's event was undecided. That warning goes when the
    event is approved, which must not void a press on the mail a moment later.
    """
    now = {each.message for each in warnings}
    before = now | {plans.EVENT_UNDECIDED.message}
    return digest((body, sorted(now))), digest((body, sorted(before)))


def _call(action: Action, content: list[Line]) -> str:
    if action.status is ActionStatus.PENDING:
        return digest(content)
    if not action.needs_person:
        return ""
    return "stuck" if action.stuck else f"{action.status} {action.revision}"


def _buttons(action: Action, obstacle: str, seal: str, *, takes_words: bool) -> tuple[Button, ...]:
    """Both rows have three, so a second tap on Approve or on Undo lands on nothing that decides."""
    if action.can_be_undone:
        labels = {"✓ Approved": Verb.EXPLAIN, "When?": Verb.EXPLAIN, "Undo": Verb.UNDO}
    elif action.status is not ActionStatus.PENDING:
        labels = {}
    elif action.role is Role.QUESTION:
        labels = {"Answer": Verb.ANSWER} if takes_words else {}
        labels["Decline"] = Verb.REJECT
    else:
        labels = {"Why not here?": Verb.EXPLAIN} if obstacle else {"Approve": Verb.APPROVE}
        labels |= {"Reject": Verb.REJECT, "Ask for changes": Verb.CHANGE}
    return tuple(button(label, verb, action, seal) for label, verb in labels.items())


def _heading(service: Service, action: Action, plan: Plan) -> Line:
    line: list[Span | str] = [strong(noun_of(action))]
    if plan.asker and plan.asker.name != OWNER_NAME:
        line += [" · asked by ", *_who(service, plan.asker)]
    line += [" · proposed again"] * bool(action.follows)
    line += [" · takes back an earlier action"] * bool(action.reverses)
    editors = plan.editors.get(action.id, ())
    if action.edited or any(each.is_delegate for each in editors):
        line += [" · edited"]
        for place, editor in enumerate({each.name: each for each in editors}.values()):
            line += [" and " if place else " by ", *_who(service, editor)]
    if decider := plan.deciders.get(action.id):
        verb = action.status if action.status in _OTHER_DECISIONS else "approved"
        line += [f" · {verb} by ", *_who(service, decider)]
    return line


def _who(service: Service, actor: Actor) -> Line:
    if actor.name == OWNER_NAME:
        return [f"you {_WAYS.get(actor.via, '')}".strip()]
    if feature := next((it for it in service.features if it.actor == actor), None):
        return [feature.label]
    return [f"the {'delegate' if actor.is_delegate else actor.via} ", quoted(actor.name)]


def _standing(service: Service, action: Action, plan: Plan, *, takes_words: bool) -> str:
    """In Countersign's words alone."""
    due = service.local(action.due_at or service.now())
    if action.stuck:
        return "Stuck. It is still being tried."
    if action.can_be_undone and plan.holder_of(action):
        return "Approved, and held until you have dealt with this plan's event."
    if action.can_be_undone and action.later:
        return f"Approved, and set for {describe_time(due)}."
    if action.can_be_undone:
        return f"Approved, not yet carried out. It goes ahead from {due:%H:%M:%S}."
    if action.status is ActionStatus.PENDING:
        asks = action.role is Role.QUESTION and takes_words
        return "Reply to this message with your answer." if asks else f"{Result.PENDING.value}."
    reversal = f" {action.reversal.label}." if action.reversal else ""
    return f"{result_of(plan.request, action).value}.{reversal}"


def _aftermath(action: Action, link: str) -> Iterator[Line]:
    """What has happened so far. On a card that can be approved, none of it is shortened."""
    is_pending = action.status is ActionStatus.PENDING
    told = quoted if is_pending else partial(text.short, limit=1000)
    if words := action.message or action.aside:
        label = {ActionStatus.ANSWERED: "Answer", ActionStatus.REJECTED: "Reason"}
        yield [f"{label.get(action.status, 'Note')}: ", told(words)]
    if receipt := action.receipt or (action.journal.any_worked and action.journal.receipt()):
        yield ["Receipt: " if action.receipt else "So far: ", told(receipt.summary)]
        if is_pending and receipt.steps:
            yield [block("\n".join(receipt.steps))]
    if action.followed_by:
        yield ["It was proposed again, on a card of its own."]
    if action.needs_person and not is_pending:
        yield [f"Deal with it on the page: {link}"]


def _warnings(action: Action) -> list[Line]:
    is_open = action.status in (ActionStatus.PENDING, ActionStatus.APPROVED) or action.stuck
    shown = action.effect.warnings if is_open else filter(None, [action.doubt])
    return [["⚠️ ", quoted(each.message)] for each in shown]


def _content(service: Service, action: Action, card: Card) -> Iterator[Line]:
    shown = card.preview
    is_call = shown is not queries.UNSHOWN and kind_of(action.tool).layout == "call"
    if shown.title:
        yield ["“", quoted(shown.title), "”"]
    for fact in shown.facts:
        yield from _fact(fact, own_label=not is_call and bool(_OWN_LABEL.fullmatch(fact.label)))
    accounts = service.accounts
    home = accounts.homes().get(action.effect.terms.get("account", MAIN), accounts.owner)
    if outside := [each for each in card.people if is_outsider(home, each)]:
        yield ["Outside your organisation: ", quoted(", ".join(outside))]
    is_ahead = action.send_at and not timing.has_passed(action, service.now())
    if action.send_at and is_ahead and action.status is ActionStatus.PENDING:
        yield [f"If you approve it, it goes out on {describe_time(service.local(action.send_at))}."]
    if shown.text:
        yield [block(shown.text)]
    if shown.quoted:
        yield from (["Goes along with it:"], [block(shown.quoted)])
    for field in card.lists:  # files are among the facts
        if field.control is Control.LEFT_OUT and field.offered:
            yield from (["Only what is ticked:"], [block("\n".join(_ticks(field)))])


def _fact(fact: Fact, *, own_label: bool) -> Iterator[Line]:
    label = fact.label if own_label else quoted(fact.label)
    values = {" before: ": fact.was, " after: ": fact.text} if fact.was else {": ": fact.text}
    for colon, value in values.items():
        if "\n" in value:
            yield from ([label, colon.rstrip()], [block(value)])
        else:
            yield [label, colon, quoted(value)]


def _ticks(field: FormField) -> Iterator[str]:
    ticked = set(field.ticked)
    for each in field.offered:
        words = " · ".join(filter(None, (each.label, each.note, *each.details)))
        yield f"[{'x' if each.value in ticked else ' '}] {quoted(words).text}"
