"""What a scheduling message that came by mail (RFC 5546) makes of an event."""

from assistant.accounts.calendars.changes import Receive
from assistant.accounts.calendars.editing.edits import Edit


def receive(change: Receive, version: str) -> Edit:
    raise NotImplementedError
