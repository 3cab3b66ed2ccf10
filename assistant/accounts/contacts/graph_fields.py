"""A contact at Microsoft: what its properties say, and which of them a change writes."""

from collections import defaultdict
from collections.abc import Sequence

from vobject.base import backslashEscape

from assistant.accounts.connecting import Declined
from assistant.accounts.contacts import Details, Phone, vcard
from assistant.accounts.contacts.editing import name_parts
from assistant.accounts.contacts.names import read_addresses, shown
from assistant.accounts.contacts.vcard import Card, Property
from assistant.accounts.graph import Json

# Graph names only some of a contact's properties. The others are "extended": Outlook's own go by
# a number, and those that it lacks by a name within Countersign's GUID.
_OURS = "String {6b1f0c52-8d3e-4a77-9c41-5e2a7d90b3f6} Name"
KEY = f"{_OURS} CountersignKey"  # of the action that made the contact
_ZONE = f"{_OURS} CountersignTimeZone"
_EXTENDED = "singleValueExtendedProperties"
# By label: where such numbers are kept, and how many fit there.
_PHONES = {
    "mobile": ("mobilePhone", 1),
    "work": ("businessPhones", 2),
    "home": ("homePhones", 2),
    "": ("String 0x3A1F", 1),
    "pager": ("String 0x3A21", 1),
    "fax": ("String 0x3A23", 1),
    "work fax": ("String 0x3A24", 1),
    "home fax": ("String 0x3A25", 1),
}
_TYPES = {label: f"TYPE={word}" for word, label in vcard.PHONE_LABELS.items()}
_MOST_ADDRESSES = 3
_NAME_PARTS = ("surname", "givenName", "middleName", "title", "generation")
_WANTED = (
    *(*_NAME_PARTS, "displayName", "nickName", "fileAs", "categories", "changeKey"),
    *("emailAddresses", "jobTitle", "profession", "companyName"),
    *("department", "parentFolderId", *(name for name, _ in _PHONES.values()), KEY, _ZONE),
)


def _is_extended(name: str) -> bool:
    return " " in name


_IDS = " or ".join(f"id eq '{name}'" for name in _WANTED if _is_extended(name))
QUERY = {
    "$select": ",".join(name for name in _WANTED if not _is_extended(name)),
    "$expand": f"{_EXTENDED}($filter={_IDS})",
}


def texts(item: Json, name: str) -> list[str]:
    """The values of a property that has one or several, extended or not."""
    value = item.get(name)
    if _is_extended(name):
        extended = item.get(_EXTENDED) or ()
        value = [each.get("value") for each in extended if each["id"].lower() == name.lower()]
    return [each for each in (value if isinstance(value, list) else [value]) if each]


def _text(item: Json, name: str) -> str:
    return "".join(texts(item, name))


def card(item: Json, book: str) -> Card:
    """It is read as the vCard that it would make, so that names mean the same in every book."""

    def each(name: str) -> list[Property]:
        return [_property(text) for text in texts(item, name)]

    def joined(*names: str) -> list[Property]:
        parts = [_text(item, name) for name in names]
        return [Property(";".join(map(backslashEscape, parts)), frozenset())] if any(parts) else []

    addresses = [_text(entry, "address") for entry in _entries(item)]
    found = {
        "FN": each("displayName"),
        "N": joined(*_NAME_PARTS),
        "NICKNAME": each("nickName"),
        "EMAIL": [_property(it, *["PREF"] * (it == addresses[0])) for it in addresses],
        "CATEGORIES": each("categories"),
        "TEL": _phones(item),
        "TITLE": each("jobTitle"),
        "ROLE": each("profession"),
        "ORG": joined("companyName", "department"),
        "TZ": each(_ZONE),
    }
    filed = shown(_text(item, "fileAs"))
    where = f"filed as “{filed}” in {book}" if filed else f"a contact in {book}"
    return vcard.placed(vcard.card_of(found, where), "", item["id"])


def _property(text: str, *parameters: str) -> Property:
    return Property(backslashEscape(text), frozenset(parameters))


def _entries(item: Json) -> list[Json]:
    return [entry for entry in item.get("emailAddresses") or () if entry and entry.get("address")]


def _phones(item: Json) -> list[Property]:
    """A number that is both the mobile and the work one is one phone with two labels."""
    labels: dict[tuple[str, str], list[str]] = defaultdict(list)
    for label, (name, _) in _PHONES.items():
        for number in texts(item, name):
            labels[number, label if "fax" in label or not label else "voice"] += label.split()
    return [_property(it, *(_TYPES[word] for word in words)) for (it, _), words in labels.items()]


def written(item: Json, before: Details, after: Details, key: str = "") -> Json:
    """The properties to send so that `item` says `after`. Raises Declined if it cannot."""
    # Left out, the name would be made anew from its parts.
    name = after.name if after.name != before.name else _text(item, "displayName")
    values: Json = {"displayName": name or "".join(after.emails[:1])}
    if after.name != before.name:
        parts = name_parts(after.name, [_text(item, part) for part in _NAME_PARTS])
        values.update(zip(_NAME_PARTS, parts, strict=True))
    if after.emails != before.emails:
        values["emailAddresses"] = _addresses(_entries(item), before.emails, after)
        if not after.name and values["displayName"] in before.emails:
            values["displayName"] = "".join(after.emails[:1])
    values |= _numbers(before.phones, after.phones)
    for field, place in (("title", "jobTitle"), ("company", "companyName"), ("zone", _ZONE)):
        if getattr(after, field) != getattr(before, field):
            values[place] = getattr(after, field)
    values |= {KEY: key} if key else {}
    extended = [{"id": it, "value": values.pop(it)} for it in list(values) if _is_extended(it)]
    return values | ({_EXTENDED: extended} if extended else {})


def _addresses(entries: list[Json], before: Sequence[str], after: Details) -> list[Json]:
    """A new address takes the place of one that goes, and so its rank."""
    gone = {address.lower() for address in before if address not in after.emails}
    new = [address for address in after.emails if address not in before]
    result = []
    for entry in entries:
        held = read_addresses(entry["address"])
        kept = [address for address in held if address.lower() not in gone]
        if kept == held:
            result.append(entry)
        elif kept or new:
            address = ", ".join(kept) or new.pop(0)
            result.append({"address": address, "name": after.name or address})
    for address in new:  # one that comes back has its earlier place in `after`
        entry = {"address": address, "name": after.name or address}
        is_last = address == after.emails[-1]
        result.insert(len(result) if is_last else after.emails.index(address), entry)
    if len(result) > max(_MOST_ADDRESSES, len(entries)):
        raise _no_room("at most three addresses. Remove one of them")
    return result


def _numbers(before: Sequence[Phone], after: Sequence[Phone]) -> Json:
    old, new = _by_label(before), _by_label(after)
    if odd := new.keys() - _PHONES.keys():
        raise _no_room(f"no “{odd.pop()}” number. Give it another label")
    values: Json = {}
    for label, (name, most) in _PHONES.items():
        if new[label] == old[label]:
            continue
        if len(new[label]) > most:
            count = f"one {label or 'unlabelled'} number" if most == 1 else f"two {label} numbers"
            raise _no_room(f"at most {count}. Remove one, or say mobile, work or home")
        values[name] = new[label] if most > 1 else "".join(new[label])
    return values


def _by_label(phones: Sequence[Phone]) -> dict[str, list[str]]:
    numbers = defaultdict(list)
    for phone in phones:
        for label in [phone.label] if "fax" in phone.label else phone.label.split(" "):
            numbers[label].append(phone.number)
    return numbers


def _no_room(limit: str) -> Declined:
    return Declined(f"A contact at Microsoft holds {limit}.", code="unsupported")
