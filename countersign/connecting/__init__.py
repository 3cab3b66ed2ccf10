"""Connecting the accounts and the model: what `setup`, `doctor` and the settings page share."""
