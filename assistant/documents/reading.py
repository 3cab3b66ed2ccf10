"""Reading a stranger's file in a child process, so that it can stop nothing else."""

import hashlib
import json
import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import asdict, dataclass

import psutil

from assistant.accounts.mail import Attachment
from assistant.documents import Document, Fault, NoText

log = logging.getLogger(__name__)

AT_ONCE = 2
WAIT_SECONDS = 120  # for a turn
REMEMBERED = 8
POLL_SECONDS = 0.05

_FOR_PYTHON = ("PYTHON", "LD_", "DYLD_")


@dataclass(frozen=True)
class Limits:
    characters: int = 2_000_000  # the text ends there
    reading_seconds: float = 10  # of CPU, after which the text ends with the page or row at hand
    cpu_seconds: int = 20
    clock_seconds: float = 60
    memory_bytes: int = 512 * 2**20


LIMITS = Limits()

_turns = threading.BoundedSemaphore(AT_ONCE)
_lock = threading.Lock()
# So that a file's further parts cost nothing, and a harmful file costs only once.
_recent: OrderedDict[tuple[object, ...], Document | tuple[Fault, str]] = OrderedDict()


def read(file: Attachment, limits: Limits = LIMITS) -> Document:
    """Raises NoText."""
    labels = file.content_type, file.parameters.get("charset", "")
    key = hashlib.sha256(file.content).digest(), labels, limits
    with _lock:
        found = _recent.get(key)
    if found is None:
        if not _turns.acquire(timeout=WAIT_SECONDS):
            raise NoText(Fault.BUSY, "had to wait too long for other files. Try it again later.")
        try:
            found = _in_child(file.content, labels, limits)
        finally:
            _turns.release()
    with _lock:
        _recent[key] = found
        _recent.move_to_end(key)
        if len(_recent) > REMEMBERED:
            _recent.popitem(last=False)
    if isinstance(found, Document):
        return found
    raise NoText(*found)


def _in_child(
    content: bytes, labels: tuple[str, str], limits: Limits
) -> Document | tuple[Fault, str]:
    # It is given none of the settings, since they hold passwords.
    environment = {name: it for name, it in os.environ.items() if name.startswith(_FOR_PYTHON)}
    environment["PYTHONPATH"] = os.pathsep.join(filter(os.path.isabs, sys.path))
    command = [sys.executable, "-P", "-m", "assistant.documents.child"]
    command += [*labels, json.dumps(asdict(limits))]
    try:
        with tempfile.TemporaryFile() as given:
            given.write(content)
            given.seek(0)
            with subprocess.Popen(
                command,
                stdin=given,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,  # a library's complaints quote the file
                env=environment,
                start_new_session=True,  # or Ctrl-C at the server would pass for a broken file
            ) as child:
                try:
                    output = _output_of(child, limits)
                finally:
                    child.kill()
    except OSError as error:
        raise NoText(Fault.BUSY, f"could not be opened ({error.strerror}). Try it later.") from None
    if output is None or child.returncode:
        log.warning("file.given_up", extra={"status": child.returncode})
        return Fault.TOO_COMPLEX, (
            f"is damaged, hugely compressed or too complex to be read in {limits.cpu_seconds} "
            f"seconds and {limits.memory_bytes // 2**20} MB of memory."
        )
    answer = json.loads(output)
    return (Fault(answer["fault"]), answer["message"]) if "fault" in answer else Document(**answer)


def _output_of(child: "subprocess.Popen[bytes]", limits: Limits) -> bytes | None:
    """The child limits its own memory, but macOS does not hold it to that."""
    deadline = time.monotonic() + limits.clock_seconds
    while time.monotonic() < deadline:
        with suppress(subprocess.TimeoutExpired):
            return child.communicate(timeout=POLL_SECONDS)[0]
        with suppress(psutil.Error):  # it has just ended
            if psutil.Process(child.pid).memory_info().rss > limits.memory_bytes:
                return None
    raise NoText(
        Fault.BUSY,
        f"was not read in {limits.clock_seconds:g} seconds, as the machine is busy. Try it later.",
    )
