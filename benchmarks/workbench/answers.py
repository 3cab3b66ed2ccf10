"""WorkBench's known answers, and what they do to the sandbox. The product has no part in this."""

import ast
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from benchmarks.workbench import cells
from benchmarks.workbench.world import Event, Letter, World

T = TypeVar("T")

_ARGUMENTS = {
    "email.send_email": {"recipient", "subject", "body"},
    "email.reply_email": {"email_id", "body"},
    "email.forward_email": {"email_id", "recipient"},
    "email.delete_email": {"email_id"},
    "calendar.create_event": {"event_name", "participant_email", "event_start", "duration"},
    "calendar.update_event": {"event_id", "field", "new_value"},
    "calendar.delete_event": {"event_id"},
}
# By WorkBench's name for a field of an event: ours, and how to read its value.
EVENT_FIELDS: dict[str, tuple[str, Callable[[str], Any]]] = {
    "event_name": ("title", str),
    "participant_email": ("people", lambda cell: (cells.address(cell),)),
    "event_start": ("start", cells.moment),
    "duration": ("minutes", cells.minutes),
}


@dataclass(frozen=True)
class Call:
    tool: str
    args: Mapping[str, str]


def texts(cell: str) -> list[str]:
    """A cell that holds a Python list. It is parsed, and never run."""
    try:
        found = ast.literal_eval(cell)
    except (SyntaxError, TypeError, ValueError):
        found = None
    if not (isinstance(found, list) and all(isinstance(each, str) for each in found)):
        raise ValueError(f"{cell[:80]!r} is not a list of quoted texts.")
    return found


def call(source: str) -> Call:
    try:
        node = ast.parse(source.replace("\n", "\\n"), mode="eval").body
        if isinstance(node, ast.Call) and not node.args:
            tool = ast.unparse(node.func).removesuffix(".func")
            args = {str(each.arg): str(ast.literal_eval(each.value)) for each in node.keywords}
            if args.keys() == _ARGUMENTS.get(tool):
                return Call(tool, {name: cells.prose(value) for name, value in args.items()})
    except (SyntaxError, TypeError, ValueError):
        pass
    raise ValueError(f"{source[:80]!r} is not a call of WorkBench's mail or calendar tools.")


def event(row: cells.Row) -> Event:
    return Event(**{name: read(row[theirs]) for theirs, (name, read) in EVENT_FIELDS.items()})


def after(world: World, calls: Sequence[Call]) -> World:
    mails, events, letters = dict(world.mails), dict(world.events), list(world.letters)
    for number, each in enumerate(calls):
        args = each.args
        match each.tool:
            case "email.send_email":
                to = cells.address(args["recipient"])
                letters.append(Letter(to, args["subject"], args["body"]))
            case "email.reply_email":
                mail = _known(mails, args["email_id"])
                letters.append(Letter(mail.person, mail.subject, args["body"]))
            case "email.forward_email":
                mail, to = _known(mails, args["email_id"]), cells.address(args["recipient"])
                letters.append(Letter(to, f"FW: {mail.subject}", mail.body))
            case "email.delete_email":
                mails[args["email_id"]] = replace(_known(mails, args["email_id"]), folder="Trash")
            case "calendar.create_event":
                events[f"new-{number}"] = event(args)
            case "calendar.update_event":
                name, read = _known(EVENT_FIELDS, args["field"])
                old = _known(events, args["event_id"])
                events[args["event_id"]] = replace(old, **{name: read(args["new_value"])})
            case "calendar.delete_event":
                _known(events, args["event_id"])
                del events[args["event_id"]]
    return World(mails, events, tuple(letters))


def _known(among: Mapping[str, T], key: str) -> T:
    if key not in among:
        raise ValueError(f"The answer names {key!r}, which the sandbox does not have.")
    return among[key]
