"""Reading the text files in a skill's folder and nothing else, and the head of its SKILL.md."""

import os
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path

from assistant.accounts.text import UNICODE, encoding_of
from assistant.errors import Refusal

MAX_BYTES = 256_000
_CLUTTER = ("__pycache__", "__MACOSX", "node_modules")

MAX_FIELD = 10_000

_PARTS = re.compile(r"\s*---[ \t]*\n(.*?)^[ \t]*---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_YAML_SYNTAX = tuple("\"'|>[{#")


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


def split_front_matter(text: str) -> tuple[str, str]:
    """The front matter, and the instructions."""
    found = _PARTS.match(text)
    if not found:
        raise Refusal(
            "Its SKILL.md has no front matter. Begin it with `name:` and `description:` "
            "between two lines of `---`."
        )
    return textwrap.dedent(found[1]), found[2].strip()


def front_matter_field(head: str, key: str, *, prose: bool = False) -> str:
    """As one line, empty if missing. In unquoted `prose`, a colon or a # is part of the text.

    Many published skills are not valid YAML as a whole, so each field is read by itself.
    """
    entries = re.findall(rf"""^["']?{key}["']?[ \t]*:(.*(?:\n(?:[ \t].*)?$)*)""", head, re.M)
    if not entries:
        return ""
    if len(entries) > 1:
        raise Refusal(f"Its SKILL.md gives `{key}` more than once. Keep one.")
    value = re.sub(r"[^\S\n]", " ", entries[0])  # YAML takes no tab or no-break space as a space
    if len(value) > MAX_FIELD:
        raise Refusal(f"Its `{key}` has over {MAX_FIELD:,} characters. Shorten it.")
    if not prose or value.lstrip().startswith(_YAML_SYNTAX):
        value = _scalar(key, value)
    # YAML leaves the two halves of an escaped emoji apart, and no model can be sent those.
    return " ".join(value.encode("utf-16", "surrogatepass").decode("utf-16", "replace").split())


def _scalar(key: str, value: str) -> str:
    import yaml  # every command looks for skills, and most homes have none

    try:
        # This loader builds no objects, and leaves `name: 2048` and `name: no` as text.
        read = yaml.load(f"{key}: {value}", yaml.BaseLoader)[key]
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        read = None
    if not isinstance(read, str):
        raise Refusal(
            f"Its `{key}` is not text in YAML. Write `{key}: >`, and the text on indented "
            "lines below."
        )
    return read
