"""The name that a new folder gets. It is the same in every mailbox, so a card can check it."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress

from imapclient import imap_utf7

from assistant.accounts.connecting import Declined
from assistant.accounts.mail import Folder
from assistant.accounts.mail.folders import choose
from assistant.errors import NotFound

# To many servers a dot is a slash. The others are wildcards, or begin the name of another account.
_RESERVED = re.compile(r"[.*%\\]|^[~#]")
_MAX_BYTES = 200  # most servers make it the name of a directory


def new_folder(folders: Sequence[Folder], name: str) -> Folder:
    """What making `name` leads to. That is one of `folders`, if the name means one already."""
    with suppress(NotFound):
        return choose(folders, name)
    levels = [level.strip() for level in unicodedata.normalize("NFC", name).split("/")]
    if not all(levels):
        raise _refusal(name, "a part of it is empty", "Write it like Clients or Clients/Acme")
    with suppress(NotFound):
        return choose(folders, "/".join(levels))
    parents = _nearest_parent(folders, levels)
    for level in levels[len(parents) :]:
        if any(unicodedata.category(each) in ("Cc", "Cs", "Zl", "Zp") for each in level):
            raise _refusal(name, "it holds a control character", "Write it in one line")
        if sign := _RESERVED.search(level):
            raise _refusal(name, f"“{sign[0]}” has a meaning to mail servers", "Leave that out")
    whole = "/".join(parents + levels[len(parents) :])
    if len(imap_utf7.encode(whole)) > _MAX_BYTES:
        raise _refusal(name, "it is too long", "Choose a shorter name")
    return Folder(whole)


def _nearest_parent(folders: Sequence[Folder], levels: list[str]) -> list[str]:
    """The levels of the innermost folder that exists, as the mailbox spells them."""
    for depth in range(len(levels) - 1, 0, -1):
        for folder in folders:
            known = folder.name.split("/")[:depth]
            if "/".join(known).casefold() == "/".join(levels[:depth]).casefold():
                return known
    return []


def _refusal(name: str, cause: str, fix: str) -> Declined:
    message = f"No folder can be called {name[:100]!r}: {cause}. {fix}."
    return Declined(message, code="bad_folder_name")
