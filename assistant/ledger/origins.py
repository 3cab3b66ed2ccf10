"""Who asks, when no person or token does."""

from assistant.ledger.records import Actor

ROUTINE = Actor("routine", "schedule")
TRIAGE = Actor("triage", "mail")
FOLLOW_UP = Actor("follow-up", "schedule")
