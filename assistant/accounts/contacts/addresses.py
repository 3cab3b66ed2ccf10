"""Finding the mail addresses in a field of an address book."""

import re

_PART = r'[^\s\x00-\x1f<>()\[\],;:"@\\]+'
# An Exchange (X.500) address starts with a slash, and may hold an @ further on.
_ADDRESS = rf"(?!/){_PART}@{_PART}"
_BARE = re.compile(rf"(?:mailto:|smtp:)?({_ADDRESS})", re.IGNORECASE)
_NAMED = re.compile(rf"[^<]*<({_ADDRESS})>|[^(]*\(({_ADDRESS})\)")
_LONGEST = 254


def read_addresses(field: str) -> list[str]:
    """Nothing, unless the whole field is addresses: half of a mistyped one is someone else's."""
    if whole := _address(field):
        return [whole]
    found = [_address(entry) for entry in re.split("[,;]", field) if entry.strip()]
    return found if all(found) else []


def _address(entry: str) -> str:
    match = _BARE.fullmatch(entry.strip()) or _NAMED.fullmatch(entry.strip())
    address = "".join(match.groups("")) if match else ""
    others = entry.replace(address, "")
    return address if len(address) <= _LONGEST and "@" not in others else ""
