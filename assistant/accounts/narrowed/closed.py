"""What the narrowed parts of an account have in common: they refuse all that they do not list."""

from collections.abc import Callable
from typing import NoReturn

from assistant.accounts.mail import Transport
from assistant.errors import Forbidden


class Closed:
    """So none of them writes, and a method that a protocol gains shows a delegate nothing."""

    def __getattr__(self, name: str) -> Callable[..., NoReturn]:
        if name.startswith("_"):
            raise AttributeError(name)
        return refuse


def refuse(*args: object, **kwargs: object) -> NoReturn:
    raise Forbidden("A delegate cannot do this. Ask the owner.")


class NarrowedTransport(Closed):
    """It tells a card how a mail would leave, and sends none."""

    def __init__(self, transport: Transport) -> None:
        self.files_copy, self.size_limit = transport.files_copy, transport.size_limit
