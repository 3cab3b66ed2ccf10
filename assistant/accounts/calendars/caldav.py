"""The calendars of an account on a CalDAV server."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

from assistant.accounts.calendars import Span, free_busy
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
        super().__init__(CalDavStore(self._dav), account, owner, index, default)

    def schedules(self) -> bool:
        if not self._may_schedule:
            return False
        address = next((each.address for each in self._writable()), self._dav.url)
        offered = self._dav.request("OPTIONS", address).headers.get("dav", "")
        return "calendar-auto-schedule" in offered.lower()

    def busy_times(
        self, people: Sequence[str], start: datetime, end: datetime
    ) -> dict[str, list[Span]]:
        return free_busy.ask(self._dav, self.owner, people, start, end) if people else {}
