"""Telling the model which argument to correct."""

from collections.abc import Iterator
from contextlib import contextmanager

from assistant.errors import Invalid


@contextmanager
def reading(argument: str) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise Invalid({argument: str(error)}) from None
