def mcp() -> None:
    """To be written."""
