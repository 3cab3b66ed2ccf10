"""The server's folders, under names that hide its prefix and its separator."""

from contextlib import suppress

from imapclient import IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from assistant.accounts.mail import Folder, Role
from assistant.accounts.mail.decoding import clean
from assistant.accounts.mail.folders import INBOX, choose, with_roles

_SPECIAL_USE: dict[bytes, Role] = {
    b"\\sent": "sent",
    b"\\archive": "archive",
    b"\\trash": "trash",
    b"\\drafts": "drafts",
    b"\\junk": "junk",
}
_UNUSABLE = {b"\\noselect", b"\\nonexistent"}
_VIEWS = {b"\\all", b"\\flagged", b"\\important"}  # of mail that other folders hold


class FolderList:
    def __init__(self, client: IMAPClient) -> None:
        self._client = client
        personal = client.namespace().personal if client.has_capability("NAMESPACE") else None
        self._prefix: str = personal[0][0] if personal else ""
        paths = {INBOX.name: "INBOX"}
        declared: dict[Role, str] = {"inbox": INBOX.name}
        uses: dict[str, set[bytes]] = {}
        for flags, separator, path in sorted(client.list_folders(), key=lambda row: row[2]):
            marks = {flag.lower() for flag in flags}
            if marks & _UNUSABLE or path.upper() == "INBOX":
                continue
            name = clean(path.removeprefix(self._prefix)).replace((separator or b"/").decode(), "/")
            name = name if name not in paths else f"{name} ({len(paths)})"
            paths[name], uses[name] = path, marks
            for mark in marks & _SPECIAL_USE.keys():
                declared.setdefault(_SPECIAL_USE[mark], name)
        for name, marks in uses.items():
            if b"\\all" in marks:
                declared.setdefault("archive", name)  # at Gmail, archived mail is only there
        self._paths = {folder: paths[folder.name] for folder in with_roles(paths, declared)}
        self.all = list(self._paths)
        self.views = {folder for folder in self.all if uses.get(folder.name, set()) & _VIEWS}
        # Between them, these hold every message.
        self.stores = [folder for folder in self.all if folder.role or folder not in self.views]

    def path(self, folder: Folder) -> str:
        return self._paths[folder]

    def made(self, name: str) -> Folder:
        folder = choose(self.all, name)
        if folder not in self._paths:
            self._paths[folder] = path = self._prefix + folder.name
            try:
                self._client.create_folder(path)
            except IMAPClientAbortError:
                raise
            except IMAPClientError:
                if not self._client.folder_exists(path):  # or someone else was quicker
                    raise
            with suppress(IMAPClientError):
                self._client.subscribe_folder(path)  # some mail programs show no others
        return folder
