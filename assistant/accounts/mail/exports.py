"""The folder and the state that mail programs write into their exports, and into their names."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from assistant.accounts.mail import gmail_labels, mime
from assistant.accounts.mail.decoding import clean, decode_header
from assistant.accounts.mail.folders import role_of
from assistant.accounts.mail.maildir.layout import folder_name

# A state is a set of Maildir's flags: Draft, Flagged, Passed on, Replied, Seen and Trashed.
Flags = frozenset[str]

_MOZILLA = {0x1: "S", 0x2: "R", 0x4: "F", 0x8: "T", 0x1000: "P"}
_MOZILLA_2 = {0x200000: "T"}
_EVOLUTION = {0x1: "R", 0x2: "T", 0x4: "D", 0x8: "F", 0x10: "S"}
_APPLE = {0x1: "S", 0x2: "T", 0x4: "R", 0x10: "F", 0x40: "D", 0x100: "P"}
_X_STATUS = {"A": "R", "D": "T", "F": "F", "T": "D"}
# A message with several of Gmail's labels goes by the first of these.
_PRECEDENCE = ("trash", "junk", "drafts", "inbox", "sent")
_APPLE_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})</integer>")
_EMLX = re.compile(rb"(\d{1,10})[ \t]*\r?\n")
_FOLDER_ENDINGS = re.compile(r"(?i)\.(mbox|mbx|sbd|imapmbox)$")


@dataclass(frozen=True)
class Filing:
    folder: str  # a role or a name
    flags: Flags
    foreign: bool = False  # it has Gmail's labels, and none that says where it is or if it is read


@dataclass(frozen=True)
class Source:
    """What a file says of its mail by its place, its name and its wrapping."""

    folder: str = "inbox"
    flags: Flags | None = None

    @classmethod
    def of_mbox(cls, path: Path) -> "Source":
        """Only a mail program's own file is named for a folder. Any other name may be anything."""
        path = path.absolute()
        if path.name == "mbox" and _FOLDER_ENDINGS.search(path.parent.name):  # Apple Mail's export
            return cls(_nested(path.parent))
        if path.parent.suffix == ".sbd" or Path(f"{path}.msf").exists():  # Thunderbird's
            return cls(_nested(path))
        return cls(_role(path.name) or "inbox")

    @classmethod
    def of_message(cls, path: Path) -> "Source":
        path = path.absolute()
        if path.parent.name in ("cur", "new"):
            flags = frozenset(match[1] if (match := re.search(r"[:;!]2,(\w*)$", path.name)) else "")
            return cls(_maildir_folder(path.parent.parent.name), flags & frozenset("DFPRST"))
        if path.suffix.lower() == ".emlx":
            for parent in path.parents:
                if _FOLDER_ENDINGS.search(parent.name):
                    return cls(_nested(parent))
        return cls(_role(path.parent.name) or "inbox")


def from_emlx(content: bytes) -> tuple[bytes, Flags | None]:
    """Apple Mail puts a message between its length and a property list. Other content is kept."""
    if not (length := _EMLX.match(content)):
        return content, None
    end = length.end() + int(length[1])
    found = _APPLE_FLAGS.search(content, end)
    return content[length.end() : end], _bits(int(found[1]), _APPLE) if found else None


def filing(headers: mime.Part, source: Source) -> Filing:
    if "X-Gmail-Labels" in headers:
        labels = gmail_labels.read(decode_header(headers.get("X-Gmail-Labels", "")))
        places = [role for role in _PRECEDENCE if role in labels.meanings]
        places += filter(None, (_folder(label.split("/")) for label in labels.own))
        flags = {"S": "unread" not in labels.meanings, "F": "starred" in labels.meanings}
        state = frozenset(flag for flag, holds in flags.items() if holds)
        foreign = bool(labels.own) and labels.meanings <= {"junk", "important"}
        return Filing(
            [*places, "archive"][0], state if source.flags is None else source.flags, foreign
        )
    found = _state(headers) if source.flags is None else source.flags
    if found is None:  # the owner has read what they wrote
        found = frozenset("S" if source.folder in ("sent", "drafts") else "")
    return Filing("drafts" if "D" in found and source.folder == "inbox" else source.folder, found)


def _state(headers: mime.Part) -> Flags | None:
    """A program leaves the headers of earlier ones in place, so the most particular one counts."""

    def number(name: str, pattern: str) -> int | None:
        found = re.match(pattern, headers.get(name, "").strip(), re.IGNORECASE)
        return int(found[1], 16) if found else None

    if (status := number("X-Mozilla-Status", r"([0-9a-f]{4})$")) is not None:
        second = number("X-Mozilla-Status2", r"([0-9a-f]{8})$") or 0
        return _bits(status, _MOZILLA) | _bits(second, _MOZILLA_2)
    if (status := number("X-Evolution", r"[0-9a-f]{8}-([0-9a-f]{4})\b")) is not None:
        return _bits(status, _EVOLUTION)
    # Other programs use these two names for words of their own, such as "Rejected".
    seen, more = (headers.get(name, "").strip() for name in ("Status", "X-Status"))
    flags = {"S"} if re.fullmatch("O?RO?", seen) else set()
    if re.fullmatch("[ADFT]+", more):
        flags.update(_X_STATUS[letter] for letter in more)
    return frozenset(flags) if flags or seen in ("O", "U") else None


def _bits(number: int, meanings: Mapping[int, str]) -> Flags:
    return frozenset(flag for bit, flag in meanings.items() if number & bit)


def _role(name: str) -> str:
    name = unicodedata.normalize("NFC", _FOLDER_ENDINGS.sub("", name))  # macOS splits accents off
    meant = gmail_labels.folder_meant(name)
    return role_of(name) or (meant if meant in _PRECEDENCE else "")


def _nested(path: Path) -> str:
    """The folder of this name, below those that the directories around it stand for."""
    levels = [path.name]
    for parent in path.parents:
        if not _FOLDER_ENDINGS.search(parent.name):
            break
        levels.insert(0, parent.name)
    return _named([_FOLDER_ENDINGS.sub("", level) for level in levels])


def _maildir_folder(directory: str) -> str:
    if not directory.startswith("."):
        return _role(directory) or "inbox"
    return _named(folder_name(directory).split("/"))


def _named(levels: list[str]) -> str:
    if len(levels) > 1 and levels[0].casefold() in ("inbox", "[gmail]", "[google mail]"):
        levels = levels[1:]
    role = _role(levels[0])
    if role in ("trash", "junk") or (role and len(levels) == 1):
        return role
    return _folder(levels) or "inbox"


def _folder(levels: list[str]) -> str:
    """A dot would mean a subfolder, and a directory's name has room for little."""
    name = unicodedata.normalize("NFC", clean("/".join(levels)))[:40].replace(".", "_")
    return "/".join(filter(None, map(str.strip, name.split("/"))))
