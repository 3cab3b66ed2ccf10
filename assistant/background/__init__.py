"""What is stored for work that nobody is waiting for: routines, triage and follow-ups."""
