"""The owner's own files in a backup: the settings, the team with its files, and the skills.

`assistant.backups` has the archive, the ledger and the local account.
"""
