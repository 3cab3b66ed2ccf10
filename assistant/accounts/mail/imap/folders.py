"""The server's folders, under names that hide its prefix and separator."""

from collections.abc import Sequence
from contextlib import suppress

from imapclient.exceptions import IMAPClientError

from assistant.accounts.connecting import Declined
from assistant.accounts.mail import Folder, FolderRole
from assistant.accounts.mail.decoding import clean
from assistant.accounts.mail.folders import INBOX, with_roles
from assistant.accounts.mail.imap.wire import Listed, Wire, is_final

_SPECIAL_USE: dict[bytes, FolderRole] = {
    b"\\sent": "sent",
    b"\\archive": "archive",
    b"\\trash": "trash",
    b"\\drafts": "drafts",
    b"\\junk": "junk",
}
_UNUSABLE = {b"\\noselect", b"\\nonexistent"}
_VIEWS = {b"\\all", b"\\flagged", b"\\important"}  # of mail that other folders hold


class FolderList:
    def __init__(self, listing: Sequence[Listed], prefix: str) -> None:
        self.prefix, self._separator = prefix, "/"
        paths = {INBOX.name: "INBOX"}
        declared: dict[FolderRole, str] = {"inbox": INBOX.name}
        uses: dict[str, set[bytes]] = {}
        for attributes, separator, path in sorted(listing, key=lambda row: row[2]):
            if path.upper() == "INBOX":
                self._separator = separator
            elif not attributes & _UNUSABLE:
                name = clean(path.removeprefix(prefix)).replace(separator, "/")
                name = name if name not in paths else f"{name} ({len(paths)})"
                paths[name], uses[name] = path, attributes
                for use in attributes & _SPECIAL_USE.keys():
                    declared.setdefault(_SPECIAL_USE[use], name)
        for name, attributes in uses.items():
            if b"\\all" in attributes:
                declared.setdefault("archive", name)  # at Gmail, archived mail is only there
        self._paths = {folder: paths[folder.name] for folder in with_roles(paths, declared)}
        self.all = list(self._paths)
        self.views = {folder for folder in self.all if uses.get(folder.name, set()) & _VIEWS}
        # Between them, these hold every message.
        self.stores = [folder for folder in self.all if folder.role or folder not in self.views]

    def path(self, folder: Folder) -> str:
        """Also of one that is yet to be made."""
        if folder in self._paths:
            return self._paths[folder]
        parent, _, own = folder.name.rpartition("/")
        if self._separator in own:
            raise _refusal(folder, f"“{self._separator}” separates folders there")
        above = next((each for each in self.all if each.name == parent), Folder(parent))
        return f"{self.path(above)}{self._separator}{own}" if parent else self.prefix + own

    def make(self, wire: Wire, folder: Folder) -> None:
        """Unless it is there."""
        if folder in self._paths:
            return
        path = self.path(folder)
        try:
            wire.client.create(path)
        except IMAPClientError as error:
            if not is_final(error):
                raise
            # Someone else may have been quicker.
            if all(_UNUSABLE & row[0] for row in wire.listing(path)):
                raise _refusal(folder, clean(str(error))[:200]) from None
        with suppress(IMAPClientError):
            wire.client.subscribe(path)  # some mail programs show no others


def _refusal(folder: Folder, cause: str) -> Declined:
    return Declined(
        f"The mail server will not make the folder {folder.name!r} ({cause}). Choose another "
        "name, or make it in your mail program.",
        code="bad_folder_name",
    )
