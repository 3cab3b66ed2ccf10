"""Importing this completes `tables.metadata`, since each package defines its own tables."""
# ruff: noqa: F401

from assistant.access import passes, tokens
from assistant.features.follow_ups import store as follow_ups
from assistant.features.preferences import store as notebook
from assistant.features.routines import store as routines
from assistant.features.rules import store as book
from assistant.features.triage import entries
from assistant.features.triage import store as triage
from assistant.ledger import bulletins, model_calls, progress, summaries
from assistant.notify import deliveries
