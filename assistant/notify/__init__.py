"""Telling the owner, or a delegate, that something waits for them."""
