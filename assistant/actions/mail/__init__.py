"""The kinds of action that send or file mail."""
