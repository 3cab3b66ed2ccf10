"""How a message stands: to the calendar, and then to the other mails about its event."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.accounts.calendar_mail.reading import Read
from assistant.accounts.calendars import StoredEvent
from assistant.accounts.calendars.changes import Author
from assistant.accounts.calendars.mailed import Rank
from assistant.accounts.calendars.verdicts import Verdict, judge


def verdict_on(
    read: Read,
    same_event: Sequence[Read],
    event: StoredEvent | None,
    once_held: Rank | None,
    author: Author,
) -> Verdict:
    """`once_held` is the rank of an event that the calendar has had, and no longer has."""
    verdict = _alone(read, event, author)
    if verdict.standing != "open" and (verdict.standing, verdict.kind) != ("applied", "request"):
        return verdict
    for other in same_event:
        if other.id == read.id or other.message.fault:
            continue
        theirs, method = _alone(other, event, author), other.message.method
        if theirs.standing == "own" and other.mail.folder.role == "sent":
            is_asked = verdict.kind == "request" and verdict.standing == "open"
            # If the calendar has it as cancelled, a later mail invites the owner anew.
            if is_asked and method == "REPLY" and _is_covered(read, other, any_stamp=not event):
                verdict = replace(verdict, standing="answered", answer=theirs.answer)
        elif _speaks_for_same(read, verdict, other, theirs) and _is_covered(read, other):
            what = "has cancelled it" if method == "CANCEL" else "replaces it"
            return replace(verdict, standing="older", cause=f"a later mail {what}")
    ranks = (read.rank(original) for original in read.message.ranks)
    was_there = once_held and all(rank and rank <= once_held for rank in ranks)
    if was_there and (verdict.standing, verdict.kind) == ("open", "request"):
        return replace(verdict, standing="removed")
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


def _is_covered(read: Read, other: Read, *, any_stamp: bool = False) -> bool:
    """Whether the other mail is later about all that this one is about."""
    for original in [""] if "" in read.message.ranks else read.message.ranks:
        ours, theirs = read.rank(original), other.rank(original)
        if not (ours and theirs):
            return False
        if any_stamp:
            later = theirs[0] >= ours[0]
        else:
            # Of equal ranks, a cancellation or a reply follows the request that it is about.
            follows = read.message.method in ("REQUEST", "PUBLISH")
            follows &= other.message.method in ("CANCEL", "REPLY")
            later = theirs > ours or (theirs == ours and follows)
        if not later:
            return False
    return True
