"""Finding and moving messages across the folders of one connection."""

from collections.abc import Iterable, Iterator, Sequence

from imapclient import DELETED, IMAPClient
from imapclient.exceptions import IMAPClientAbortError, IMAPClientError

from assistant.accounts.connecting import AccountError, Start
from assistant.accounts.mail import Folder
from assistant.accounts.mail.copies import Copy
from assistant.accounts.mail.headings import day_of, no_message
from assistant.accounts.mail.imap import criteria
from assistant.accounts.mail.imap.folders import FolderList, Selected

_LINKS_PER_SEARCH = 15  # servers limit the length of a command and the depth of its ORs
_LINKING_HEADERS = ("Message-ID", "References", "In-Reply-To")
_BUSY = ("[UNAVAILABLE]", "[INUSE]")
_MAX_KNOWN_IDS = 50_000

# By folder, UIDVALIDITY and UID, which together name one message for ever. Without them, reading
# each of a day's mails would fetch the headers of all the others.
KnownIds = dict[tuple[str, str, int], str]


class Session:
    def __init__(self, client: IMAPClient, known: KnownIds) -> None:
        self.client, self._known = client, known
        self.folders = FolderList(client)
        self.unreadable: list[str] = []

    def open(self, folder: Folder) -> Selected:
        return Selected(self.client, self.folders, folder)

    def each(self, folders: Iterable[Folder]) -> Iterator[Selected]:
        """A folder that cannot be opened is named, and hides no other."""
        for folder in folders:
            try:
                selected = self.open(folder)
            except IMAPClientAbortError:
                raise
            except IMAPClientError as error:
                # Going on without these could pass off a thread as having nothing new.
                if folder.role in ("inbox", "sent") or any(code in str(error) for code in _BUSY):
                    raise
                self.unreadable.append(f"The folder {folder.name} cannot be opened ({error}).")
                continue
            yield selected
            self.unreadable += selected.unreadable.values()

    def copies(self, message_id: str) -> list[Copy[int]]:
        day = day_of(message_id)
        # The second try is for a Date header that we and the server read differently.
        for asked in (criteria.around(day), criteria.UNDATED) if day else (criteria.UNDATED, []):
            if found := [
                copy
                for selected in self.each(self.folders.stores)
                for copy in self._with_id(selected, asked, message_id)
            ]:
                return found
        raise no_message(message_id)

    def linked(self, links: Sequence[str]) -> Iterator[Copy[int]]:
        for selected in self.each(self.folders.stores):
            uids: set[int] = set()
            for start in range(0, len(links), _LINKS_PER_SEARCH):
                some = [link.strip("<>") or link for link in links[start:][:_LINKS_PER_SEARCH]]
                uids |= selected.search(criteria.having(_LINKING_HEADERS, some))
            yield from selected.copies(uids)

    def move(
        self,
        copies: Sequence[Copy[int]],
        target: Folder,
        arrived: Sequence[Copy[int]],
        start: Start,
    ) -> None:
        """The copies are all in one folder. `arrived` are those that the target has already."""
        client, uids = self.client, [copy.place for copy in copies]
        if not (client.has_capability("MOVE") or client.has_capability("UIDPLUS")):
            raise AccountError(
                "The mail server has neither MOVE nor UIDPLUS, so a move would also erase mail "
                "that other programs have marked for deletion. Move it in your mail program.",
                code="unsupported",
            )
        missing = uids
        if arrived and client.has_capability("UIDPLUS"):
            # An earlier try may have been cut off between copying and removing. Even a MOVE can.
            there = {self._content(copy) for copy in arrived}
            missing = [copy.place for copy in copies if self._content(copy) not in there]
        client.select_folder(self.folders.path(copies[0].folder))
        start()
        if client.has_capability("MOVE") and missing == uids:
            client.move(uids, self.folders.path(target))
            return
        if missing:
            client.copy(missing, self.folders.path(target))
        try:
            client.add_flags(uids, [DELETED], silent=True)
            client.uid_expunge(uids)
        except IMAPClientAbortError:
            raise
        except IMAPClientError:  # it must not pass for a refusal of the whole move
            raise AccountError(
                f"The message was copied to {target.name}, but the server would not remove it "
                f"from {copies[0].folder.name}. Remove it there in your mail program."
            ) from None

    def _content(self, copy: Copy[int]) -> bytes:
        return self.open(copy.folder).content(copy.place)

    def _with_id(
        self, selected: Selected, asked: criteria.Criteria, message_id: str
    ) -> Iterator[Copy[int]]:
        known, folder = self._known, (selected.folder.name, selected.validity)
        if len(known) > _MAX_KNOWN_IDS:
            known.clear()
        uids = selected.search(asked)
        for copy in selected.copies(
            u for u in uids if known.get((*folder, u)) in (None, message_id)
        ):
            known[*folder, copy.place] = copy.heading.id
            if copy.heading.id == message_id:
                yield copy
