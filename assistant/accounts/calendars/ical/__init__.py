"""Reading iCalendar (RFC 5545) as programs really write it. There is no I/O."""
