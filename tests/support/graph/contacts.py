"""Contacts and their folders, from the pages "contact", "contact-update" and "contact-delta".

The limits on addresses and numbers are in no page: users report them, with these words.
"""

import re
import secrets

from tests.support.graph import odata
from tests.support.graph.filters import Filter
from tests.support.graph.routes import Fault, Response, route

EXTENDED = "singleValueExtendedProperties"
_TEXTS = (
    *("assistantName", "businessHomePage", "companyName", "department", "displayName", "fileAs"),
    *("generation", "givenName", "initials", "jobTitle", "manager", "middleName", "mobilePhone"),
    *(
        "nickName",
        "officeLocation",
        "personalNotes",
        "profession",
        "spouseName",
        "surname",
        "title",
    ),
)
_MOST = {"emailAddresses": 3, "businessPhones": 2, "homePhones": 2, "imAddresses": 3}
_LISTS = (*_MOST, "categories", "children")
_RANKS = ("primaryEmailAddress", "secondaryEmailAddress", "tertiaryEmailAddress")
_KNOWN = (*_TEXTS, *_LISTS, *_RANKS, "id", "changeKey", "parentFolderId")
_FOLDER = ("id", "displayName", "parentFolderId")
_PROPERTY = re.compile(r"String (0x[0-9a-f]{4}|\{[0-9a-f-]{36}\} Name \S+)", re.IGNORECASE)
_ALL = ("/me/contacts", "/me/contactFolders/{folder}/contacts")
_ONE = tuple(f"{path}/{{id}}" for path in _ALL)


class Contacts:
    """A user's contacts. A test calls these methods to act as Outlook would."""

    def __init__(self, user):
        self.usual, self.folders, self.items = odata.new_id(), {}, {}

    def make_folder(self, name, parent=None):
        folder = {"id": odata.new_id(), "displayName": name, "parentFolderId": parent or self.usual}
        self.folders[folder["id"]] = folder
        return folder["id"]

    def add(self, folder=None, **properties):
        item = dict.fromkeys(_TEXTS) | {name: [] for name in (*_LISTS, EXTENDED)}
        item |= {"id": odata.new_id(), "parentFolderId": self.folder(folder)}
        self.change(item, **properties)
        self.items[item["id"]] = item
        return item

    def change(self, item, **properties):
        properties.pop("@odata.type", None)
        _validate(properties)
        extended = {each["id"]: each for each in item[EXTENDED]}
        for each in properties.pop(EXTENDED, ()):
            # Graph gives a property's number back in lower case.
            name = re.sub(r"0x\w+", lambda number: number[0].lower(), each["id"])
            extended[name] = each | {"id": name}
        item |= properties | {EXTENDED: list(extended.values()), "changeKey": secrets.token_hex()}
        if "displayName" not in properties:
            parts = (item[name] for name in ("givenName", "middleName", "surname"))
            item["displayName"] = " ".join(filter(None, parts))
        item["@odata.etag"] = f'W/"{item["changeKey"]}"'
        item.update(zip(_RANKS, [*item["emailAddresses"], None, None, None], strict=False))

    def folder(self, folder):
        if folder not in (None, self.usual, *self.folders):
            raise _not_found()
        return folder or self.usual

    def within(self, folder):
        folder = self.folder(folder)
        return [each for each in self.items.values() if each["parentFolderId"] == folder]


def _validate(properties):
    for name, value in odata.checked(properties, (*_TEXTS, *_LISTS, EXTENDED)).items():
        if not isinstance(value, (str | None) if name in _TEXTS else list):
            raise Fault(400, "UnableToDeserializePostBody", "were unable to deserialize")
        if name in _MOST and len(value) > _MOST[name]:
            words = f"has {len(value)} entries, that exceeds the max allowed value of {_MOST[name]}"
            raise Fault(400, "ErrorInvalidProperty", f"The multi value property {name} {words}")
    for each in properties.get("emailAddresses", ()):
        odata.checked(each, ("name", "address"))
    for each in properties.get(EXTENDED, ()):
        if not _PROPERTY.fullmatch(odata.checked(each, ("id", "value")).get("id", "")):
            raise Fault(400, "ErrorInvalidProperty", "The extended property's id is not valid.")


def _extended(item, options):
    if "$filter" not in options:
        raise Fault(400, "ErrorInvalidUrlQueryFilter", "The filter must name a property's id.")
    return list(filter(Filter(options["$filter"], ["id"]), item[EXTENDED])) or None


_EXPAND = {EXTENDED: _extended}


def _not_found():
    return Fault(404, "ErrorItemNotFound", "The specified object was not found in the store.")


def _item(request, id, folder):
    """As in Exchange, the id alone finds it, whichever folder the path names."""
    contacts = request.user.part(Contacts)
    contacts.folder(folder)
    if id not in contacts.items:
        raise _not_found()
    return contacts.items[id]


@route(
    "GET",
    "/me/contactFolders",
    "/me/contactFolders/{folder}/childFolders",
    scope="Contacts.Read",
    options=odata.LISTING,
)
def folders(request, folder=None):
    contacts = request.user.part(Contacts)
    parent = contacts.folder(folder)
    found = [each for each in contacts.folders.values() if each["parentFolderId"] == parent]
    return odata.listing(request, found, _FOLDER)


@route("GET", *_ALL, scope="Contacts.Read", options=("$select", "$expand", "$top", "$skip"))
def listed(request, folder=None):
    items = request.user.part(Contacts).within(folder)
    return odata.listing(request, items, _KNOWN, expand=_EXPAND)


@route("GET", f"{_ALL[1]}/delta", scope="Contacts.Read", options=("$select",))
def changes(request, folder):
    return odata.delta(request, request.user.part(Contacts).within(folder), _KNOWN, expand=_EXPAND)


@route("GET", *_ONE, scope="Contacts.Read", options=("$select", "$expand"))
def one(request, id, folder=None):
    return odata.shape(request, _item(request, id, folder), _KNOWN, expand=_EXPAND)


@route("POST", *_ALL, scope="Contacts.ReadWrite")
def create(request, folder=None):
    item = request.user.part(Contacts).add(folder, **request.json)
    return Response(201, odata.shape(request, item, _KNOWN, expand=_EXPAND))


@route("PATCH", *_ONE, scope="Contacts.ReadWrite")
def update(request, id, folder=None):
    item = _item(request, id, folder)
    if request.headers.get("If-Match", "*") not in ("*", item["@odata.etag"]):
        raise Fault(412, "ErrorIrresolvableConflict", "The change key does not match.")
    request.user.part(Contacts).change(item, **request.json)
    return odata.shape(request, item, _KNOWN, expand=_EXPAND)


@route("DELETE", *_ONE, scope="Contacts.ReadWrite")
def delete(request, id, folder=None):
    del request.user.part(Contacts).items[_item(request, id, folder)["id"]]
    return Response(204)
