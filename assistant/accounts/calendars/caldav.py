"""The calendars of an account on a CalDAV server."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from datetime import datetime
from pathlib import Path

from assistant.accounts.calendars import Listing, Span, free_busy
from assistant.accounts.calendars.caldav_store import CalDavStore
from assistant.accounts.calendars.indexed import IndexedCalendar
from assistant.accounts.connecting import TIMEOUT_SECONDS, Login
from assistant.accounts.dav import Dav
from assistant.owner import Owner


class CalDav(IndexedCalendar):
    def __init__(
        self,
        url: str,
        login: Login | None,
        owner: Owner,
        index: Path,
        default: str | None = None,
        timeout: float = TIMEOUT_SECONDS,
        *,
        may_schedule: bool = True,
    ) -> None:
        self._may_schedule = may_schedule
        self._dav = Dav(url, login, "COUNTERSIGN_CALDAV_URL", timeout)
        account = f"{login.user if login else ''} {url}"
        self._server = CalDavStore(self._dav)
        super().__init__(self._server, account, owner, index, default)

    def one_look(self) -> AbstractContextManager[None]:
        return self._server.one_look(sync_tokens=True)

    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing:
        with self._server.one_look(sync_tokens=fresh):
            return super().between(start, end, fresh=fresh)

    def schedules(self) -> bool:
        return self._may_schedule and self._server.schedules()

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        if not people:
            return {}
        principal = self._server.discovery.principal()
        return free_busy.ask(self._dav, principal, self.owner, people, start, end)
