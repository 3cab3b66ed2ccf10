"""Playing given calls of WorkBench's tools through ours, as a model would have to."""

import re
from collections.abc import Generator, Sequence
from datetime import datetime
from itertools import groupby

from benchmarks.workbench.answers import Call, after
from benchmarks.workbench.puppet import Play, Step, use
from benchmarks.workbench.suite import Task
from benchmarks.workbench.world import Event, Mail, World

_SPECIALISTS = {"email": "manage_email", "calendar": "schedule_event"}


def play(task: Task, calls: Sequence[Call], sandbox: World) -> Play:
    """The supervisor's steps and its specialists', in the order in which they are asked for."""
    for domain, own in groupby(calls, lambda call: call.tool.partition(".")[0]):
        yield use(_SPECIALISTS[domain], request=task.text)
        for call in own:
            yield from _make(call, sandbox)
            sandbox = after(sandbox, [call])
        yield "That is all of my part."
    yield "That is all."


def _make(call: Call, sandbox: World) -> Play:
    args, found = call.args, ""
    if "email_id" in args:
        found = yield from _find_mail(sandbox.mails[args["email_id"]])
    if "event_id" in args:
        found = yield from _find_event(sandbox.events[args["event_id"]])
    match call.tool:
        case "email.send_email":
            to = [args["recipient"]]
            yield use("send_email", to=to, subject=args["subject"], body=args["body"])
        case "email.reply_email":
            yield use("reply_to_email", message_id=found, body=args["body"])
        case "email.forward_email":
            yield use("forward_email", message_id=found, to=[args["recipient"]])
        case "email.delete_email":
            yield use("file_email", message_ids=[found], folder="trash")
        case "calendar.create_event":
            given = dict(_event_argument(*each) for each in args.items())
            yield use("create_calendar_event", **given)
        case "calendar.update_event":
            name, value = _event_argument(args["field"], args["new_value"])
            yield use("update_calendar_event", event_id=found, **{name: value})
        case "calendar.delete_event":
            yield use("cancel_calendar_event", event_id=found)


def _event_argument(field: str, value: str) -> tuple[str, object]:
    return {
        "event_name": ("title", value),
        "participant_email": ("attendees", [value]),
        "event_start": ("start_time", value),
        "duration": ("end_time", f"{value} minutes"),
    }[field]


def _find_mail(mail: Mail) -> Generator[Step, str, str]:
    day, role = mail.at.date().isoformat(), "recipient" if mail.folder == "Sent" else "sender"
    listing = yield use("search_email", since=day, until=day, **{role: mail.person})
    return _id_in(listing, mail.at, mail.subject)


def _find_event(event: Event) -> Generator[Step, str, str]:
    day = event.start.date().isoformat()
    listing = yield use("list_events", start=day, end=day, query=" ".join(event.people))
    return _id_in(listing, event.start, event.title)


def _id_in(listing: str, at: datetime, name: str) -> str:
    """Ids come only from what a look-up shows. Without one, the next call is refused."""
    line = re.search(rf", {at:%H:%M}.*{re.escape(name)}.*\[(\w+)\]$", listing, re.MULTILINE)
    return line[1] if line else ""
