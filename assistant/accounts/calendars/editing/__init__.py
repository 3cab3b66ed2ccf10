"""Changing events in iCalendar (RFC 5545), and telling people so (RFC 5546). There is no I/O."""

from assistant.errors import Refusal


class NotEditable(Refusal):
    """The change cannot be made without harm to the event. The message says what to do instead."""
