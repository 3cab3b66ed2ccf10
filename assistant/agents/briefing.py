"""What the agents are told about the time, the conversation and the outcome of actions."""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from zoneinfo import ZoneInfo

from langchain_core.messages import AIMessage, AnyMessage, HumanMessage

from assistant.actions import kind_of
from assistant.agents import untrusted
from assistant.background.origins import ROUTINE
from assistant.dates import describe_time
from assistant.ledger.records import Action, Request
from assistant.service import queries
from assistant.service.turn import Turn

OUTCOMES_HEADING = "Recorded outcomes:"
STATUS = "Status:"
ANSWER = "They answered:"
DETAIL_CHARACTERS = 4000
RESULT_CHARACTERS = 12_000

_EARLIER = "(This conversation began earlier.)"
_SCHEDULED = (
    "This request is a run of a routine that is already scheduled. Do what it asks now, and do "
    "not schedule it again. The person will read your answer later.\n"
)
_CLOCK = re.compile(r"^Current time: (\S+) .*\nTime zone: (\S+)$", re.MULTILINE)


def situation(turn: Turn) -> str:
    owner = turn.service.accounts.owner
    return (
        f"{_SCHEDULED if turn.origin == ROUTINE.name else ''}"
        f"Current time: {turn.anchor.isoformat(timespec='seconds')} "
        f"({describe_time(turn.anchor)})\n"
        f"Time zone: {owner.zone.key}\n"
        f"The person's own address: {owner.email}"
    )


def time_in(system_prompt: str) -> datetime:
    """The current time, read back from a prompt that ends with the `situation`."""
    moment, zone = _CLOCK.findall(system_prompt)[-1]
    return datetime.fromisoformat(moment).astimezone(ZoneInfo(zone))


def conversation(turn: Turn) -> list[AnyMessage]:
    """An agent's messages: the thread as the ledger has it, then the request."""
    messages: list[AnyMessage] = []
    if turn.summary:
        # The summary is never put in the person's mouth. Many servers want the person to begin.
        messages += [HumanMessage(_EARLIER), AIMessage(turn.summary)]
    for request in turn.earlier:
        messages += [HumanMessage(request.text), AIMessage(_reply(turn, request))]
    return [*messages, HumanMessage(turn.request.text, id=turn.request.id)]


def task(turn: Turn, instruction: str) -> str:
    """A specialist's message. It sees the person's words too, which a paraphrase may lose."""
    lines = [instruction, "", "For context only, the conversation so far:"]
    lines += [turn.summary] if turn.summary else []
    lines += [exchange(turn, request) for request in turn.earlier]
    return "\n".join([*lines, f"Person (now): {turn.request.text}"])


def exchange(turn: Turn, request: Request) -> str:
    """An earlier request and what came of it."""
    when = describe_time(turn.service.local(request.created_at))
    return f"Person ({when}): {request.text}\nAssistant: {_reply(turn, request)}"


def with_outcomes(turn: Turn, prose: str, actions: Iterable[Action]) -> str:
    distinct = {action.id: action for action in actions}.values()
    lines = [f"- {outcome(turn, action)}" for action in distinct]
    return "\n".join([prose, "", OUTCOMES_HEADING, *(lines or ["- Nothing was proposed or done."])])


def outcome(turn: Turn, action: Action) -> str:
    """What became of an action, from the ledger alone. The first line is fit for a person."""
    steps = action.receipt.steps if action.receipt else ()
    quoted = kind_of(action.tool).quotes_others()
    details = [f"{STATUS} {action.status}.", *(() if quoted else steps)]
    if action.later and action.due_at:
        when = describe_time(turn.service.local(action.due_at))
        details.append(f"The person set it for later: {when}. It has not been sent.")
    if action.message:
        details.append(f"Message: {_quote(action.message)}.")
    if action.changes_wanted:
        details.append("If that message asks for changes, propose a new version with them.")
    if action.edited:
        details += ["The person edited it, and their version replaces the proposal."]
        details += _changes(action)
    details.append(f"Arguments: {_shorten(_quote(action.effect.args))}")
    lines = [standing(turn, action), f"  {' '.join(details)}"]
    if quoted and steps:
        lines += ["  Result:", untrusted.marked("\n".join(steps), RESULT_CHARACTERS)]
    return "\n".join(lines)


def standing(turn: Turn, action: Action) -> str:
    """The outcome without its details."""
    summary = queries.summary(turn.service, action)
    quoted = kind_of(action.tool).quotes_others()
    return untrusted.marked(summary, DETAIL_CHARACTERS) if quoted else summary


def clarification(question: Action) -> str:
    """The result of a call that was unclear, and so became a question."""
    asked = untrusted.marked(question.effect.args["question"], DETAIL_CHARACTERS)
    return (
        f"Nothing was proposed yet. The person was asked:\n{asked}\n"
        f"{ANSWER} {_quote(question.message)}. Call the tool again with the address."
    )


def _reply(turn: Turn, request: Request) -> str:
    prose = request.answer or f"(No answer. The request is {request.status}.)"
    return with_outcomes(turn, prose, request.actions) if request.actions else prose


def _changes(action: Action) -> list[str]:
    before, after = action.proposed_args, action.effect.args
    return [
        f"They changed {name} from {_shorten(_quote(before.get(name)))} "
        f"to {_shorten(_quote(after.get(name)))}."
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]


def _quote(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _shorten(text: str) -> str:
    return text if len(text) <= DETAIL_CHARACTERS else f"{text[:DETAIL_CHARACTERS]} [cut]"
