"""What a card shows."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True)
class Caution:
    """A warning on a card. The name `Warning` is Python's."""

    code: str
    message: str
    about: str = ""  # what the message tells of, for code that needs to know: an address, say


@dataclass(frozen=True)
class Clash:
    """An event that is in an action's way."""

    event_id: str
    named: str  # its title and its time, for the warning
    during: str  # the time that the action wants, as two ISO 8601 times with a slash between
    freed_by: str = ""  # the action of the same plan that removes the event or moves it away
    when: str = ""  # its time alone, in words
    public_in: str = ""  # its account, unless it is private. An older card does not tell.


MAYBE_DONE = "maybe_done"
PLAN_CHANGED = "plan_changed"
OWNERS = "owner"  # as a source of a card, something that no delegate may see


@dataclass(frozen=True)
class Effect:
    """All that a card shows, and so all that an approval covers."""

    args: Mapping[str, Any]
    # What the accounts and the settings add to the arguments. An edit cannot change these.
    terms: Mapping[str, Any]
    warnings: tuple[Caution, ...] = ()
    headline: str = ""  # how a warning on another card names it
    clashes: tuple[Clash, ...] = ()  # one warning sums up those that the plan does not free
    # The accounts that it needs, if there are several: by name, the address. The address tells an
    # account from a later one of that name. The owner's first account comes last.
    accounts: Mapping[str, str] = field(default_factory=dict)
    read: tuple[str, ...] = ()  # the accounts whose mail had been read when it was written
    sources: tuple[str, ...] = ()  # what its words may come from: see `service/delegates/sources`

    @property
    def relies_on(self) -> set[str]:
        """The actions that are to free its time, or that are to be taken back before it."""
        freeing = {clash.freed_by for clash in self.clashes if clash.freed_by}
        return freeing | set(self.terms.get("comes_after", ()))

    @property
    def doubt(self) -> Caution | None:
        return next((each for each in self.warnings if each.code == MAYBE_DONE), None)

    def with_doubt(self, message: str, about: str = "") -> "Effect":
        """With a warning that it may have happened already."""
        others = [each for each in self.warnings if each.code != MAYBE_DONE]
        return replace(self, warnings=(Caution(MAYBE_DONE, message, about), *others))
