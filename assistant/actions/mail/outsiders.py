"""Telling whether an address is outside the owner's organisation."""

import re

from assistant.owner import Owner

# Anyone can get an address at these, so sharing one with the owner says nothing.
_SHARED = re.compile(
    r"(aol|fastmail|gmx|hotmail|live|outlook|yahoo|yandex)\.(com?\.)?[a-z]{2,3}"
    r"|(126|163|foxmail|gmail|googlemail|hey|icloud|mac|mail|me|msn|naver|protonmail|qq|sina"
    r"|tuta|tutanota|ymail|zoho|zohomail)\.com"
    r"|(pm|proton)\.me|(posteo|t-online|web)\.de|(free|orange)\.fr|mail\.ru|mailbox\.org"
    r"|comcast\.net|localhost"
)


def is_outsider(owner: Owner, address: str) -> bool:
    """Never true for an owner with no domain of their own, who has no inside."""
    domains = map(_domain, (owner.email, *owner.aliases))
    own = tuple(f".{domain}" for domain in domains if not _SHARED.fullmatch(domain))
    return bool(own) and not owner.has_address(address) and not f".{_domain(address)}".endswith(own)


def _domain(address: str) -> str:
    return address.rpartition("@")[2].lower()
