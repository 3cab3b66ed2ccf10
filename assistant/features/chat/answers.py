"""The messages that are no cards: the answer to a request, and the list of what waits."""

from dataclasses import replace

from assistant.features.chat import text
from assistant.features.chat.card_view import Verb, button, title
from assistant.features.chat.messenger import Message, Messenger
from assistant.features.chat.text import Line, block, strong
from assistant.ledger.records import Action, ActionStatus, Request
from assistant.service import Service
from assistant.service.decisions import decide
from assistant.service.reading import queries
from assistant.service.requests import outcome, refusals
from assistant.service.requests.state import answer_outdated

MAX_PARTS = 4
MAX_LISTED = 20
_IN_A_ROW = 5


def answer(service: Service, messenger: Messenger, request: Request) -> list[Message]:
    """In parts, of which the first has the outcome. The request has ended."""
    lines: list[Line] = [
        ["Asked: ", text.short(request.text, 100)],
        [strong(outcome.outcome(request))],
    ]
    if request.error:
        lines.append(["The request failed: ", text.short(request.error, 1000)])
    for refusal in refusals.of(request)[:3]:
        lines.append(["Not proposed: ", text.short(refusal.reason, 300)])
    if words := outcome.own_words(service, request):
        when = ", before things moved on" if answer_outdated(request) else ""
        lines += [[f"The assistant said{when}:"], [block(words)]]
    link = f"\n[The rest is on the page: {service.pages_url()}/threads/{request.thread_id}]"
    parts: list[Message] = []
    rest: Message | None = text.message(*lines)
    while rest and len(parts) < MAX_PARTS:
        part, rest = text.split(messenger, rest, link if len(parts) == MAX_PARTS - 1 else "")
        parts.append(part)
    return parts


def waiting(service: Service, messenger: Messenger) -> Message:
    """The newest that need the person, and then the approvals that can still be undone."""
    with service.ledger.read() as tx:
        count = tx.actions.count_waiting()
    cards = queries.waiting(service, limit=MAX_LISTED).items[::-1]
    listed = [*cards, *(each for each in decide.undoable(service) if not each.stuck)][:MAX_LISTED]
    heading = {0: "No card needs you.", 1: "1 card needs you."}.get(count)
    lines: list[Line] = [[strong(heading or f"{count:,} cards need you.")]]
    lines += [[f"{n}. ", *title(each), _remark(each)] for n, each in enumerate(listed, 1)]
    if count > len(cards):
        lines.append([f"These are the newest {len(cards)}. Once they are dealt with: /waiting"])
    lines += [["Press a number to see that card."]] if listed else []
    numbers = [button(str(n), Verb.SHOW, each) for n, each in enumerate(listed, 1)]
    rows = (tuple(numbers[n : n + _IN_A_ROW]) for n in range(0, len(numbers), _IN_A_ROW))
    return text.split(messenger, replace(text.message(*lines), buttons=tuple(rows)), "…")[0]


def _remark(action: Action) -> str:
    if action.stuck:
        return " (stuck)"
    remarks = {
        ActionStatus.APPROVED: " (approved, and can be undone)",
        ActionStatus.UNKNOWN: " (outcome unknown)",
        ActionStatus.PARTIAL: " (partly done)",
        ActionStatus.FAILED: " (failed)",
    }
    return remarks.get(action.status, "")
