"""Changing events in iCalendar (RFC 5545), and telling people so (RFC 5546). There is no I/O.

Parsed entries are cached, so an entry is cloned before it is changed.
"""
