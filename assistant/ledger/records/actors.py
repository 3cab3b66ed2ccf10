"""Who acts."""

from dataclasses import dataclass
from typing import Literal

Area = Literal["calendar", "mail"]  # the cards that a delegate can be granted


@dataclass(frozen=True)
class Actor:
    """Who made a change, and through what."""

    name: str
    via: str

    @property
    def is_owner(self) -> bool:
        return self.name == "owner"

    @property
    def is_delegate(self) -> bool:
        """Whether it is a person other than the owner. Programs have a `via` of their own."""
        return self.via in ("page", "api") and not self.is_owner


ASSISTANT = Actor("assistant", "worker")
