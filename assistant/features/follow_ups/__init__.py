"""Follow-ups: watching for the answer to a mail, and proposing a nudge if none comes."""
