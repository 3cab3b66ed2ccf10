"""Importing this completes `tables.metadata`, since each package defines its own tables."""
# ruff: noqa: F401

from assistant.access import passes, tokens
from assistant.background import bulletins, follow_ups, routines, triage, triage_entries
from assistant.ledger import model_calls, progress
from assistant.memory import notebook, summaries
from assistant.notify import deliveries
from assistant.policy import book
