"""The head of a SKILL.md.

Many published skills are not valid YAML as a whole, so each field that is used is read by
itself, and a fault in any other does no harm.
"""

import re
import textwrap

from assistant.errors import Refusal

MAX_FIELD = 10_000

_PARTS = re.compile(r"\s*---[ \t]*\n(.*?)^[ \t]*---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_YAML_SYNTAX = tuple("\"'|>[{#")


def split(text: str) -> tuple[str, str]:
    """The front matter, and the instructions."""
    found = _PARTS.match(text)
    if not found:
        raise Refusal(
            "Its SKILL.md has no front matter. Begin it with `name:` and `description:` "
            "between two lines of `---`."
        )
    return textwrap.dedent(found[1]), found[2].strip()


def field(head: str, key: str, *, prose: bool = False) -> str:
    """As one line, empty if missing. In unquoted `prose`, a colon or a # is part of the text."""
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
