"""vCards written for tests."""

import uuid


def card(name, *lines, version="3.0", uid=None):
    """A line that is only an address becomes an EMAIL."""
    lines = [line if ":" in line else f"EMAIL:{line}" for line in lines]
    head = [f"VERSION:{version}", f"UID:{uid or uuid.uuid4()}", f"FN:{name}"]
    return "\r\n".join(["BEGIN:VCARD", *head, *lines, "END:VCARD", ""])


def group(name, *members, uid=None):
    lines = (f"MEMBER:{member}" for member in members)
    return card(name, "KIND:group", *lines, version="4.0", uid=uid)
