"""Keeping Python's collector from walking the libraries' objects again and again."""

import gc

# New objects between collections. At Python's 700, most are still in use when they are looked at.
COLLECT_AFTER = 50_000


def collect_seldom() -> None:
    """What is loaded by now stays for good, and the rest is looked at less often."""
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER)
