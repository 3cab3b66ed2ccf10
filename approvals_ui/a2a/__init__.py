"""A2A 1.0 over JSON-RPC, by which other agents hand over work.

A task is a request, and a context is a thread. Nothing here can reach a decision.
"""
