"""Reading the text files in a skill's folder, and nothing else."""

import os
from collections.abc import Iterator
from pathlib import Path

from assistant.accounts.text import UNICODE, encoding_of
from assistant.errors import Refusal

MAX_BYTES = 256_000
_CLUTTER = ("__pycache__", "__MACOSX", "node_modules")


def read_text(folder: Path, name: str) -> str:
    """`folder` must be resolved, so that a link in it cannot lead out unnoticed."""
    try:
        path = (folder / name).resolve()
        if not path.is_relative_to(folder):
            raise Refusal(f"{name!r} is outside the skill's folder. Only files in it are read.")
        if any(map(is_hidden, path.relative_to(folder).parts)):
            raise Refusal(f"{name!r} is hidden. Hidden files often hold keys, and are not read.")
        if not path.is_file():  # opening a pipe would never return
            raise Refusal(f"The skill has no file {name!r}. Check the name.")
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise Refusal(
            f"{name!r} cannot be read ({error.strerror}). Check its name and permissions."
        ) from None
    except (RuntimeError, ValueError):  # a loop of links, or a character that no path may have
        raise Refusal(f"{name!r} leads to no file. Check the name.") from None
    if len(content) > MAX_BYTES:
        raise Refusal(f"{name!r} has over {MAX_BYTES:,} bytes. Split it into several files.")
    encoding = encoding_of(content)
    text = content.decode(encoding, "replace")
    if encoding not in UNICODE or "\0" in text or "\ufffd" in text:
        raise Refusal(f"{name!r} is not UTF-8 text. If it is text, save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def file_names(folder: Path) -> Iterator[str]:
    """In a stable order. Linked folders are not entered."""
    for parent, folders, files in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_hidden(name))
        for name in sorted(name for name in files if not is_hidden(name)):
            yield Path(parent, name).relative_to(folder).as_posix()


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in _CLUTTER
