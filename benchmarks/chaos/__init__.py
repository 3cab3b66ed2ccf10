"""Real processes under seeded faults, judged at the mail server and in the calendar folder."""
