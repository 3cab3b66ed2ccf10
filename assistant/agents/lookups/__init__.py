"""The tools that only read, and so need no decision."""
