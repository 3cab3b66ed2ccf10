"""Telling the owner that something waits for them."""
