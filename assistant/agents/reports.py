"""What the agents are told of actions. It comes from the ledger alone, and is short and plain."""

import re
from collections.abc import Iterable, Iterator

from assistant import untrusted
from assistant.accounts.missing import MAX_CAUSE, Absence
from assistant.actions import kind_of
from assistant.agents import facts
from assistant.ledger.records import Action, ActionStatus
from assistant.service.delegates import retelling
from assistant.service.requests.refusals import Refused
from assistant.service.requests.turn import Turn

NO_ACTION = "No action was taken."
DETAIL_CHARACTERS = 4000
RESULT_CHARACTERS = 12_000

_CAUSE = "The cause:"
_ABSENCES = re.compile(rf"\A(.* {_CAUSE} {untrusted.OPENING}.*{untrusted.CLOSING}\n)+")


def report(turn: Turn, actions: Iterable[Action], *remarks: str) -> str:
    """A line for each action, and then whatever those actions brought back."""
    distinct = {each.id: each for action in actions for each in _with_successors(turn, action)}
    lines = [outcome(turn, action) for action in distinct.values()] or [NO_ACTION]
    return "\n".join([facts.stated([*lines, *remarks]), *results(distinct.values())])


def outcome(turn: Turn, action: Action) -> str:
    """Where the action stands, and what the person said or changed."""
    parts = [status_line(turn, action)]
    if action.later:
        parts.append("It has not been sent yet.")
    if action.message:
        said = "The answer" if action.status is ActionStatus.ANSWERED else "The reason"
        parts.append(f"{said}: {_quoted(action.message)}")
    if action.changes_wanted:
        parts.append("If that asks for changes, propose a new version with them.")
    before, after = action.proposed_args, action.effect.args
    who = "A person" if turn.service.delegate else "The person"
    parts += [
        f"{who} changed {name} from {_quoted(before.get(name))} to {_quoted(after.get(name))}."
        for name in {**before, **after}
        if before.get(name) != after.get(name)
    ]
    return " ".join(parts)


def status_line(turn: Turn, action: Action) -> str:
    kind, line = kind_of(action.tool), retelling.line(turn.service, action)
    if action.receipt and action.status is not ActionStatus.DONE and not kind.calls_server:
        line = " ".join([line, *action.receipt.steps])  # they say why
    if action.followed_by:
        line += " The person has since made a new card for what was not done."
    if kind.quotes_others():
        line = untrusted.wrapped_line(line, DETAIL_CHARACTERS)
    else:
        line = untrusted.defused(" ".join(line.split()))
    return " ".join([line, *map(untrusted.defused, retelling.remarks(action))])


def refusal(refused: Refused) -> str:
    return f"Not done: {untrusted.wrapped_line(refused.message, DETAIL_CHARACTERS)}"


def with_absences(result: str, absent: Iterable[Absence]) -> str:
    """They come first, where no shortening of a lookup's result can drop them."""
    told = (f"{it} {_CAUSE} {untrusted.wrapped_line(it.cause, MAX_CAUSE)}" for it in absent)
    return "\n".join([*told, result])


def without_absences(result: str) -> str:
    """For showing it to the person, who has them in the outcome."""
    return _ABSENCES.sub("", result)


def contents(action: Action) -> str:
    """For a later request, such as "make it shorter", whose agents never saw the call.

    A model wrote these words, and a stranger's mail may have steered it.
    """
    given = (f"{name} {_quoted(value)}" for name, value in action.effect.args.items() if value)
    return f"It had: {untrusted.wrapped_line(', '.join(given), RESULT_CHARACTERS)}"


def results(actions: Iterable[Action]) -> list[str]:
    """What the servers answered to those actions that are calls."""
    return [
        untrusted.wrapped("\n".join(action.receipt.steps), RESULT_CHARACTERS)
        for action in actions
        if action.receipt and action.receipt.steps and kind_of(action.tool).calls_server
    ]


def clarification(question: Action) -> str:
    """The result of a call that was unclear, and so became a question."""
    asked = untrusted.wrapped_line(question.effect.args["question"], DETAIL_CHARACTERS)
    return facts.stated(
        [
            f"Nothing was proposed yet. The person was asked: {asked}",
            f"They answered: {_quoted(question.message)}. Call the tool again with their choice.",
        ]
    )


def _with_successors(turn: Turn, action: Action) -> Iterator[Action]:
    """No call of an agent stands for a card that the person has proposed again."""
    yield action
    while action.followed_by:
        with turn.service.ledger.read() as tx:
            action = retelling.Reteller(turn.service, tx).action(tx.actions.get(action.followed_by))
        yield action


def _quoted(value: object) -> str:
    if value in (None, "", []):
        return "nothing"
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    cut = " [cut]" if len(text) > DETAIL_CHARACTERS else ""
    one_line = text[:DETAIL_CHARACTERS].replace("\n", "\\n")
    return f"“{untrusted.defused(one_line)}”{cut}"
