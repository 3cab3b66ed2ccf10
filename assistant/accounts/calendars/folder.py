"""Calendars kept as folders of .ics files, the layout that khal and vdirsyncer use."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from datetime import datetime
from pathlib import Path

from assistant.accounts.calendars import Span
from assistant.accounts.calendars.folder_store import FolderStore
from assistant.accounts.calendars.indexed import IndexedCalendar
from assistant.owner import Owner


class FolderCalendar(IndexedCalendar):
    def __init__(self, folder: Path, owner: Owner, index: Path, default: str | None = None) -> None:
        self.folder = folder
        super().__init__(FolderStore(folder), str(folder.absolute()), owner, index, default)

    def one_look(self) -> AbstractContextManager[None]:
        return nullcontext()

    def schedules(self) -> bool:
        return False

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        return {}
