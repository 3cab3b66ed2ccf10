"""Noticing that the saved settings are no longer the running ones, and starting over with them."""

import os
import socket
import sys
import threading
from typing import NoReturn

from countersign.accounts import build_accounts
from countersign.models import model_key
from countersign.settings import Settings, variable
from countersign.sources import load_settings

_SOCKETS = "_COUNTERSIGN_SOCKETS"


class Process:
    def __init__(self, settings: Settings, stop: threading.Event, *, can_restart: bool) -> None:
        self._settings, self._stop = settings, stop
        self.can_restart = can_restart
        self.restarting = False

    def outdated(self) -> list[str]:
        saved, _ = load_settings()
        build_accounts(saved)
        model_key(saved)
        running = dict(self._settings)
        return [variable(name) for name, value in saved if value != running[name]]

    def restart(self) -> None:
        if not self._stop.is_set():
            self.restarting = True
            self._stop.set()


def start_over(listening: list[socket.socket]) -> NoReturn:
    """The sockets stay open, so a browser that comes meanwhile waits and is not turned away."""
    for each in listening:
        each.set_inheritable(True)
    numbers = " ".join(str(each.fileno()) for each in listening)
    os.execve(
        sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | {_SOCKETS: numbers}
    )


def inherited_sockets() -> list[socket.socket]:
    return [socket.socket(fileno=int(number)) for number in os.environ.pop(_SOCKETS, "").split()]
