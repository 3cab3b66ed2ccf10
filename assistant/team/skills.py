"""Skills: folders with a SKILL.md in the Agent Skills format, and the text files in them."""

import os
import re
import textwrap
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from assistant.accounts.text import UNICODE, encoding_of
from assistant.errors import Refusal

MAX_NAME = 64
MAX_DESCRIPTION = 1024
# Names and descriptions go to the model with every call.
MAX_SKILLS = 100
MAX_OFFER = 20_000

MAX_BYTES = 256_000
MAX_FIELD = 10_000

CLUTTER = ("__pycache__", "__MACOSX", "node_modules")
_PARTS = re.compile(r"\s*---[ \t]*\n(.*?)^[ \t]*---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_YAML_SYNTAX = tuple("\"'|>[{#")


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: Path  # of its SKILL.md

    def instructions(self) -> str:
        return _split_front_matter(read_text(self.path.parent, self.path.name))[1]


def find_skills(folder: Path) -> tuple[list[Skill], list[str]]:
    """The skills by name, and a line for each one that was skipped."""
    try:
        entries = sorted(each for each in folder.iterdir() if not _is_hidden(each.name))
    except FileNotFoundError:
        return [], []
    except OSError as error:
        return [], [f"No skills are read from {folder}. {_unreadable(error)}"]
    skills: list[Skill] = []
    notes = []
    for entry in entries:
        try:
            if skill := _read(entry):
                _check_room(skill, skills)
                skills.append(skill)
        except (Refusal, OSError) as error:
            cause = _unreadable(error) if isinstance(error, OSError) else error
            notes.append(f"The skill {entry} is skipped. {cause}")
    return sorted(skills, key=lambda skill: skill.name), notes


def _read(entry: Path) -> Skill | None:
    if entry.is_file():
        if _is_main(entry):
            raise Refusal("Each skill needs a folder of its own. Move the file into one.")
        return None
    main = min(filter(_is_main, entry.iterdir()), default=None)
    if main is None:
        raise Refusal("There is no SKILL.md directly in it. Add one, or move it up to there.")
    folder = entry.resolve()
    head, instructions = _split_front_matter(read_text(folder, main.name))
    name = _front_matter_field(head, "name") or entry.name
    description = _front_matter_field(head, "description", prose=True)
    if len(name) > MAX_NAME or not name.isprintable():
        raise Refusal(f"Give it a `name` of at most {MAX_NAME} printable characters.")
    if not description:
        raise Refusal("It has no `description`. Add one that says when to use the skill.")
    if not instructions:
        raise Refusal("It has no instructions. Write them below the second `---`.")
    if _front_matter_field(head, "disable-model-invocation").lower() in ("true", "yes", "on"):
        raise Refusal(
            "It sets `disable-model-invocation`, and here only a model loads skills. "
            "Remove that line to use it."
        )
    return Skill(name, description[:MAX_DESCRIPTION], folder / main.name)


def _check_room(skill: Skill, others: Collection[Skill]) -> None:
    for other in others:
        if other.name == skill.name:
            raise Refusal(f"{other.path} has the name {skill.name!r} too. Rename one of them.")
    size = sum(len(each.name) + len(each.description) for each in (*others, skill))
    if len(others) >= MAX_SKILLS or size > MAX_OFFER:
        raise Refusal(
            f"There is room for {MAX_SKILLS} skills, with {MAX_OFFER:,} characters of names and "
            "descriptions. Remove a skill, or shorten the descriptions."
        )


def _is_main(path: Path) -> bool:
    return path.name.lower() == "skill.md"


def _unreadable(error: OSError) -> str:
    return f"It cannot be listed ({error.strerror}). Make it a folder that Countersign may read."


def read_text(folder: Path, name: str) -> str:
    """`folder` must be resolved, so that a link in it cannot lead out unnoticed."""
    try:
        path = (folder / name).resolve()
        if not path.is_relative_to(folder):
            raise Refusal(f"{name!r} is outside the skill's folder. Only files in it are read.")
        if any(map(_is_hidden, path.relative_to(folder).parts)):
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
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        for name in sorted(name for name in files if not _is_hidden(name)):
            yield Path(parent, name).relative_to(folder).as_posix()


def _is_hidden(name: str) -> bool:
    return name.startswith(".") or name in CLUTTER


def _split_front_matter(text: str) -> tuple[str, str]:
    """The front matter, and the instructions."""
    found = _PARTS.match(text)
    if not found:
        raise Refusal(
            "Its SKILL.md has no front matter. Begin it with `name:` and `description:` "
            "between two lines of `---`."
        )
    return textwrap.dedent(found[1]), found[2].strip()


def _front_matter_field(head: str, key: str, *, prose: bool = False) -> str:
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
