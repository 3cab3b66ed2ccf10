from typing import Protocol


class Sorter(Protocol):
    """To be written."""
