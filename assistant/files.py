"""Creating a file so that it appears whole, once, and private to its user."""

import os
import tempfile
from contextlib import suppress
from pathlib import Path


def create_once(path: Path, content: bytes, scratch: Path | None = None) -> None:
    """Write `path` unless it exists. `scratch` is a folder on the same disk for the draft."""
    with tempfile.NamedTemporaryFile(dir=scratch or path.parent, prefix=".draft-") as draft:
        draft.write(content)
        draft.flush()
        os.fsync(draft.fileno())
        with suppress(FileExistsError):
            os.link(draft.name, path)  # unlike a rename, a link never replaces
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
