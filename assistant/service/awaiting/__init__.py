"""Waiting for the answer to a mail: what follow-ups, offers of meeting times and triage share."""
