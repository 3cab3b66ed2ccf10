"""Calls of the servers behind the agents' tools."""
