"""Agendas at two sizes and on Radicale, and changes to a long series.

Run `python -m benchmarks.calendar`, or add `agendas` or `series` for one part.
"""

import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, timedelta
from functools import partial
from itertools import pairwise
from pathlib import Path
from timeit import timeit

from assistant.accounts.calendars.caldav import CalDav
from assistant.accounts.calendars.folder import FolderCalendar
from assistant.accounts.calendars.free_time import gaps
from assistant.accounts.calendars.importing import import_ics
from assistant.service.reading import queries
from tests.support.dav_servers import NAMESPACES, Radicale
from tests.support.ics_samples import OWNER, ics, march
from tests.support.long_series import CHANGES, DEFINED, long_series
from tests.support.meetings import Desk
from tests.support.model_server import ModelServer
from tests.support.rig import Clock, Rig
from tests.support.smtp_server import SmtpServer

SMALL, LARGE = 500, 5_000
MOST_SLOWDOWN, LEAST_SPEEDUP = 2, 10
FEW, MANY = 200, 2_000  # exceptions
MOST_GROWTH, MOST_SECONDS = 15, 1  # from few to many; for moving one occurrence among few
WEEK, DAY = (march(1), march(8)), (march(2, 9), march(2, 17))
QUERY = (
    f"<C:calendar-query {NAMESPACES}><prop><getetag/><C:calendar-data/></prop><C:filter>"
    '<C:comp-filter name="VCALENDAR"><C:comp-filter name="VEVENT">'
    '<C:time-range start="{:%Y%m%dT%H%M%SZ}" end="{:%Y%m%dT%H%M%SZ}"/>'
    "</C:comp-filter></C:comp-filter></C:filter></C:calendar-query>"
).format(*(edge.astimezone(UTC) for edge in WEEK))


def events(count: int) -> list[str]:
    """Four a day, on both sides of the week. One in ten recurs, and half of those for ever."""
    made = []
    for number in range(count):
        offset = number - count // 2
        start = march(1, 9 + 2 * (offset % 4)) + timedelta(days=offset // 4)
        rule = ""
        if offset % 20 == 0:
            rule = "\nRRULE:FREQ=WEEKLY;COUNT=8"
        elif offset % 20 == 10 and start.month not in (2, 3):  # or the week would fill up
            rule = "\nRRULE:FREQ=YEARLY"
        made.append(
            f"UID:event{number}\nSUMMARY:Meeting {offset}\nDESCRIPTION:{'Notes. ' * 30}\n"
            f"ATTENDEE:mailto:person{number % 50}@example.com\nDURATION:PT45M\n"
            f"DTSTART;TZID=Europe/Berlin:{start:%Y%m%dT%H%M%S}{rule}"
        )
    return made


def seconds(job) -> float:
    return timeit(job, number=1)


def medians(jobs, rounds: int, batch: int = 1) -> list[float]:
    """In milliseconds. The jobs take turns, so that other work slows them alike.

    A job as short as the scheduler's time slice needs a batch, or its median is a matter of luck.
    """
    times = [[timeit(job, number=batch) / batch for job in jobs] for _ in range(rounds)]
    return [1000 * statistics.median(column) for column in zip(*times, strict=True)]


def agenda(calendar, fresh=False):
    listing = calendar.between(*WEEK, fresh=fresh)
    assert listing.events
    assert not listing.unreadable
    return [(event.title, event.start) for event in listing.events]


def free_slots(calendar):
    return list(gaps(calendar.between(*DAY).events, *DAY, timedelta(minutes=30)))


def local_account(root: Path, count: int) -> FolderCalendar:
    export = root / f"{count}.ics"
    export.write_bytes(ics(*events(count)))
    calendar = FolderCalendar(root / str(count), OWNER, root / f"{count}.db")
    importing = seconds(lambda: list(import_ics(calendar, export)))
    indexing = seconds(partial(agenda, calendar))
    print(f"{count} events: import {importing:.1f} s, first agenda {indexing:.1f} s")
    return calendar


def compare_sizes(small: FolderCalendar, large: FolderCalendar) -> bool:
    assert agenda(small) == agenda(large)
    met = True
    for name, job, bound in (
        ("week's agenda", agenda, True),
        ("free slots", free_slots, True),
        ("agenda, every file checked", partial(agenda, fresh=True), False),
    ):
        few, many = medians([partial(job, small), partial(job, large)], rounds=15, batch=20)
        print(f"{name}: {few:.1f} ms and {many:.1f} ms, {many / few:.2f} times as long")
        met &= not bound or many / few <= MOST_SLOWDOWN
    return met


def compare_with_radicale(root: Path, local: FolderCalendar) -> bool:
    server = Radicale(root / "radicale")
    try:
        user = server.new_user()
        url = f"{user.principal}work/"
        user.put(url, ics(*events(LARGE)))
        calendar = CalDav(user.url, user.login, OWNER, root / "caldav.db", timeout=300)
        print(f"CalDAV: first agenda {seconds(partial(agenda, calendar)):.1f} s")
        assert agenda(calendar) == agenda(local)
        direct, checked, trusted = medians(
            [
                partial(user.request, "REPORT", url, QUERY, Depth="1"),
                partial(agenda, calendar, fresh=True),
                partial(agenda, calendar),
            ],
            rounds=7,
        )
    finally:
        server.stop()
    print(f"the query sent to Radicale: {direct:.0f} ms")
    print(f"warm agenda: {trusted:.1f} ms, {direct / trusted:.0f} times as fast")
    print(f"agenda with a full check: {checked:.0f} ms, {direct / checked:.1f} times as fast")
    return direct / trusted >= LEAST_SPEEDUP


def agendas(root: Path) -> bool:
    small, large = (local_account(root, count) for count in (SMALL, LARGE))
    return compare_sizes(small, large) & compare_with_radicale(root, large)


def change_series(root: Path, name: str, exceptions: int, zone: str) -> list[float]:
    """The CPU seconds to the card, for a further view of it, and from approval to the end."""
    tool, people, args = CHANGES[name]
    home = Path(tempfile.mkdtemp(dir=root))
    with closing(ModelServer()) as model, closing(SmtpServer()) as smtp:
        rig = Rig(home, Clock(), smtp_url=smtp.url, model="scripted", openai_base_url=model.url)
        desk = Desk(rig, model)
        assert rig.runner  # a worker builds its agents once, when it starts
        # A new UID each time, so that no run finds the series of another in a cache.
        event_id = desk.add(*long_series(exceptions, people, zone, uid=home.name))
        times = [time.process_time()]
        action = desk.propose(tool, event_id=event_id, **args)
        queries.card(rig.service, action)
        times.append(time.process_time())
        queries.card(rig.service, rig.action(action))
        times.append(time.process_time())
        with ThreadPoolExecutor(1) as other:  # as in a worker, which parses the series anew
            action = other.submit(rig.decide, action, "approve").result()
        times.append(time.process_time())
        assert (action.status, len(smtp.mails)) == ("done", 1)
    return [later - earlier for earlier, later in pairwise(times)]


def series(root: Path) -> bool:
    change_series(root, "move one", 10, "Europe/Berlin")  # for the imports
    met = True
    for name, zone in [*((name, "Europe/Berlin") for name in CHANGES), ("move one", DEFINED)]:
        few, many = (change_series(root, name, count, zone) for count in (FEW, MANY))
        print(f"{name} ({zone}), with {FEW} and {MANY} exceptions:")
        for stage, short, long in zip(("card", "view", "carrying out"), few, many, strict=True):
            print(f"  {stage}: {short:.3f} and {long:.3f} CPU s, {long / short:.1f} times as long")
            met &= long / short <= MOST_GROWTH and (name != "move one" or short < MOST_SECONDS)
    return met


def main() -> bool:
    parts = {"agendas": agendas, "series": series}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"There is no part {', '.join(unknown)}. Name any of: {', '.join(parts)}.")
    with tempfile.TemporaryDirectory() as folder:
        met = [parts[name](Path(folder)) for name in sys.argv[1:] or parts]
    return all(met)


if __name__ == "__main__":
    sys.exit(0 if main() else "A target was missed.")
