"""Waiting for a model in a way that can be given up.

A thread that reads from a silent server cannot be interrupted, but a task can. So all calls of a
process run on one event loop, and the agents' threads wait for them.
"""

import asyncio
import os
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import wait
from contextvars import Context
from functools import cache
from typing import Any, TypeVar

CHECK_EVERY_SECONDS = 0.5

T = TypeVar("T")

_starting = threading.Lock()


def result_of(work: Coroutine[Any, Any, T], check: Callable[[], None]) -> T:
    """If `check` raises, the work is cancelled, and that closes its connection."""
    with _starting:
        loop = _loop(os.getpid())
    # In the caller's context, LangChain would take the work for a step of the caller's graph.
    future = Context().run(asyncio.run_coroutine_threadsafe, work, loop)
    try:
        while not wait([future], CHECK_EVERY_SECONDS).done:
            check()
        return future.result()
    finally:
        future.cancel()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, since a fork has none of its parent's threads."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="models", daemon=True).start()
    return loop
