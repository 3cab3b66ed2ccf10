"""From a proposal to a decision: what a card shows, and what a person may say to it."""
