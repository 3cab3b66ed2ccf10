"""The child process: a file on standard input, and its text as JSON on standard output.

It ends with an error only when it meets a limit.
"""

import json
import resource
import sys
import time
from contextlib import suppress
from dataclasses import asdict

from assistant.documents import Document, Fault, NoText, Pieces
from assistant.documents.recognising import pieces_of

_BROKEN = "is damaged or incomplete, so it cannot be read. A new copy may help."


def main(content_type: str, charset: str, given_limits: str) -> None:
    limits = json.loads(given_limits)
    for kind, most in (
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_CPU, limits["cpu_seconds"]),
        (resource.RLIMIT_DATA, limits["memory_bytes"]),
    ):
        with suppress(ValueError, OSError):  # the system has a lower one, or takes none
            resource.setrlimit(kind, (most, most))
    document, answer = Document(), {}
    try:
        pieces = pieces_of(sys.stdin.buffer.read(), content_type, charset, document)
        _collect(pieces, document, limits["characters"], limits["reading_seconds"])
        answer = asdict(document)
    except NoText as error:
        answer = {"fault": error.fault, "message": str(error)}
    except MemoryError:
        raise
    except ImportError as error:
        lacking = f"cannot be read, since {error.name} is missing. Install Countersign again."
        answer = {"fault": Fault.UNSUPPORTED, "message": lacking}
    except Exception:  # each library has many ways to say so
        answer = {"fault": Fault.BROKEN, "message": _BROKEN}
    json.dump(answer, sys.stdout)


def _collect(pieces: Pieces, document: Document, room: int, seconds: float) -> None:
    taken: list[str] = []
    for piece in pieces:
        taken.append(piece[:room])
        room -= len(piece) + 1
        if room < 0 or time.process_time() > seconds:
            document.notes.append("It is too long to read whole: its end is left out.")
            break
    document.text = "\n".join(taken).strip("\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
