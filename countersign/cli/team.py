def team() -> None:
    """To be written."""
