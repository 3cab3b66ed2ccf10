"""Real processes under seeded faults, judged at the SMTP, CalDAV and IMAP servers."""
