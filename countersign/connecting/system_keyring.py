"""The system's keyring, which may be missing, locked, or waiting at a prompt that nobody sees."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend

SERVICE = "countersign"
TIMEOUT_SECONDS = 20  # long enough to unlock it


class NoKeyring(Exception):
    """The message completes "The system keyring ..."."""


def read(name: str) -> str:
    if secret := _call(lambda keyring: keyring.get_password(SERVICE, name)):
        return secret
    raise NoKeyring("does not hold it")


def write(name: str, secret: str) -> None:
    _call(lambda keyring: keyring.set_password(SERVICE, name, secret))
    # A keyring that is switched off takes anything and keeps nothing.
    if _call(lambda keyring: keyring.get_password(SERVICE, name)) != secret:
        raise NoKeyring("is switched off")


def delete(name: str) -> None:
    _call(lambda keyring: keyring.delete_password(SERVICE, name))


def _call(job: Callable[["KeyringBackend"], str | None]) -> str | None:
    import keyring.errors

    answer: Future[str | None] = Future()

    def ask() -> None:
        try:
            answer.set_result(job(keyring.get_keyring()))
        except Exception as error:  # each back end has errors of its own
            answer.set_exception(error)

    # Not a pool, whose threads are waited for at exit.
    threading.Thread(target=ask, name="keyring", daemon=True).start()
    try:
        return answer.result(TIMEOUT_SECONDS)
    except TimeoutError:
        raise NoKeyring("did not answer") from None
    except keyring.errors.KeyringLocked:
        raise NoKeyring("is locked") from None
    except Exception:
        raise NoKeyring("is not available") from None
