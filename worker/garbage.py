"""When a process looks for garbage, and how it gives memory back."""

import ctypes
import gc
import platform
import resource
import threading
import time
from pathlib import Path

# New objects between collections. At Python's 700, most are still in use when they are looked at.
COLLECT_AFTER = 50_000
_COLLECT_AFTER_BYTES = 32 * 2**20
_WEIGH_SECONDS = 0.5
_LARGE_BLOCK_BYTES = 2**20
_M_MMAP_THRESHOLD = -3  # in glibc's malloc.h


def collect_seldom() -> None:
    """What is loaded by now stays for good, and the rest is looked at less often."""
    gc.freeze()
    gc.set_threshold(COLLECT_AFTER)


def stay_small() -> None:
    """For a process that runs for weeks, and now and then holds a large mail or file."""
    # Left alone, glibc keeps freed blocks of up to 32 MB, in a heap for each thread.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).mallopt(_M_MMAP_THRESHOLD, _LARGE_BLOCK_BYTES)
    threading.Thread(target=_collect_by_size, args=[_size()], name="garbage", daemon=True).start()


def _collect_by_size(collected_at: int) -> None:
    """Python counts objects, not bytes. But one cycle, as of a template, can hold a whole mail.

    A fall counts too: large work has just ended then, and may have left such a cycle. A collection
    may fall in the midst of such work, so one more follows once the size stands still.
    """
    size, owed = collected_at, False
    while True:
        time.sleep(_WEIGH_SECONDS)
        before, size = size, _size()
        moved = abs(size - collected_at) > _COLLECT_AFTER_BYTES
        if moved or (owed and abs(size - before) < _LARGE_BLOCK_BYTES):
            gc.collect()
            size = collected_at = _size()
            owed = moved


def _size() -> int:
    try:
        return int(Path("/proc/self/statm").read_text().split()[1]) * resource.getpagesize()
    except OSError:  # macOS tells only the peak, in bytes
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
