"""The tools that only read, and so need no decision. `agents/lookups` holds them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal, TypeVar

from assistant.errors import Invalid

F = TypeVar("F", bound=Callable[..., str])
Account = Literal["mail", "calendar", "contacts"]


@dataclass(frozen=True)
class Lookup:
    function: Callable[..., str]  # of the turn and the model's arguments, with a docstring for it
    reads: Account | None


LOOKUPS: dict[str, Lookup] = {}  # by tool


def lookup(*, reads: Account | None) -> Callable[[F], F]:
    """Make a tool of a function, under the function's name."""

    def enter(function: F) -> F:
        LOOKUPS[function.__name__] = Lookup(function, reads)
        return function

    return enter


def account_read_by(tool: str | None) -> Account | None:
    return LOOKUPS[tool].reads if tool in LOOKUPS else None


@contextmanager
def reading(argument: str) -> Iterator[None]:
    """Tell the model which argument to correct."""
    try:
        yield
    except ValueError as error:
        raise Invalid({argument: str(error)}) from None
