"""The owner's lasting preferences, which every agent is told."""
