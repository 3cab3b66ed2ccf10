"""From a person's message to proposals: submitting a request, and running the agents on it."""
