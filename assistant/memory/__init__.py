"""What the assistant remembers: the owner's preferences, and summaries of long threads."""
