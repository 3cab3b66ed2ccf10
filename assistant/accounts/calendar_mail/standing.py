"""How a message stands: to the calendar, and then to the other mails about its event."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.accounts.calendar_mail.reading import Read
from assistant.accounts.calendars import StoredEvent
from assistant.accounts.calendars.changes import Author
from assistant.accounts.calendars.verdicts import Verdict, judge


def verdict_on(
    read: Read, same_event: Sequence[Read], event: StoredEvent | None, author: Author
) -> Verdict:
    verdict = _alone(read, event, author)
    if verdict.standing != "open" and (verdict.standing, verdict.kind) != ("applied", "request"):
        return verdict
    for other in same_event:
        if other.id == read.id or other.message.fault:
            continue
        theirs, method = _alone(other, event, author), other.message.method
        if theirs.standing == "own" and other.mail.folder.role == "sent":
            is_asked = verdict.kind == "request" and verdict.standing == "open"
            if is_asked and method == "REPLY" and _is_covered(read, other, by_answer=True):
                verdict = replace(verdict, standing="answered", answer=theirs.answer)
        elif _speaks_for_same(read, verdict, other, theirs) and _is_covered(read, other):
            what = "has cancelled it" if method == "CANCEL" else "replaces it"
            return replace(verdict, standing="older", cause=f"a later mail {what}")
    return verdict


def _alone(read: Read, event: StoredEvent | None, author: Author) -> Verdict:
    message = read.message
    if message.fault:
        return Verdict(message.kind, "unreadable", message.fault)
    verdict = judge(message.text, event.version if event else "", read.sender, author)
    if event and event.not_editable:
        return replace(verdict, standing="unsupported", cause=event.not_editable)
    return verdict


def _speaks_for_same(read: Read, verdict: Verdict, other: Read, theirs: Verdict) -> bool:
    """Whether it is the same person's word on the same matter. A stranger's replaces nothing."""
    if theirs.standing in ("stranger", "unreadable", "own"):
        return False
    methods = {read.message.method, other.message.method}
    if "PUBLISH" in methods or not verdict.who:
        return methods <= {"PUBLISH", "CANCEL"} and read.sender == other.sender
    if theirs.kind == "cancellation" and verdict.invited and not theirs.invited:
        return False
    return theirs.who == verdict.who and (len(methods) == 1 or methods == {"REQUEST", "CANCEL"})


def _is_covered(read: Read, other: Read, *, by_answer: bool = False) -> bool:
    """Whether the other mail is later about all that this one is about."""
    for original in [""] if "" in read.message.ranks else read.message.ranks:
        ours, theirs = read.rank(original), other.rank(original)
        if not (ours and theirs):
            return False
        if by_answer:
            later = theirs[0] >= ours[0]
        else:
            cancels = other.message.method == "CANCEL" != read.message.method
            later = theirs > ours or (theirs == ours and cancels)
        if not later:
            return False
    return True
