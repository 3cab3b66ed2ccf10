"""The kind of action on the address book."""
