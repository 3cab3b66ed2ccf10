"""The Today page with few and with ten times as many mails and events.

Run `python -m benchmarks.today`, or add `local` or `servers` for one part.
"""

import mailbox
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime, timedelta
from email.utils import format_datetime
from pathlib import Path

from tests.support import calendar_mails
from tests.support.dav_servers import Radicale
from tests.support.dovecot_server import DovecotServer
from tests.support.inbox import imap_settings, received
from tests.support.meetings import entry, ics
from tests.support.rig import TOKEN, Clock, Rig
from tests.support.showcase import app_of
from tests.support.showcase_week import guests
from tests.support.visitor import Visitor, parsed

MOST_SLOWDOWN = 2
ROUNDS = 15
NOW = Clock()()
TODAYS_EVENTS = 6
MAIL_DAYS, EVENT_DAYS = 180, 90  # of the small account, whose events lie on both sides of today


@dataclass(frozen=True)
class Size:
    name: str
    longer: int = 1  # times as many days
    busier: int = 1  # times as much on each day


SIZES = (Size("small"), Size("ten times as old", longer=10), Size("ten times as busy", busier=10))


def mails(size: Size) -> Iterator[tuple[str, str]]:
    """By folder, five or so a day: newsletters, and conversations, a fifth of them open."""
    chance, each_day = random.Random(0), 3 * size.busier
    for number in range(MAIL_DAYS * size.longer * each_day):
        date = NOW - timedelta(hours=3, days=number / each_day)
        people = [f"person{chance.randrange(100)}@example.com", "me@example.org"]
        asked, news, answered = (chance.random() < share for share in (0.3, 0.3, 0.8))
        people = people[::-1] if asked and not news else people
        headers = "Precedence: bulk\n" if news else ""
        for turn in range(2 if answered and not news else 1):
            yield (
                ".Sent" if people[0].startswith("me@") else ".Archive" if number % 4 else "",
                f"From: {people[0]}\nTo: {people[1]}\nSubject: {'Re: ' * turn}Matter {number}\n"
                f"Date: {format_datetime(date + timedelta(hours=turn))}\n{headers}"
                f"Message-ID: <{number}.{turn}@example.com>\n\nA few words about it.\n",
            )
            people, headers = people[::-1], f"In-Reply-To: <{number}.0@example.com>\n"


def events(size: Size) -> Iterator[tuple[datetime, str]]:
    """Two a day with three guests each. Today has the same six at every size."""
    days = EVENT_DAYS * size.longer
    for offset in range(-days, days):
        for number in range(2 * size.busier if offset else TODAYS_EVENTS):
            start = NOW + timedelta(days=offset, minutes=25 * number)
            people = {f"person{(offset + number + n) % 100}": "ACCEPTED" for n in range(3)}
            unanswered = number == 0 and offset in (2, 9)
            yield (
                start,
                entry(
                    *guests(
                        "ann@example.com", "NEEDS-ACTION" if unanswered else "ACCEPTED", **people
                    ),
                    *["RRULE:FREQ=WEEKLY;COUNT=4"] * (offset % 7 == 3 and number % 2),
                    uid=f"{offset}.{number}",
                    title=f"Meeting {number}",
                    start=f"{start:%Y%m%dT%H%M}",
                    end=f"{start + timedelta(minutes=20):%Y%m%dT%H%M}",
                ),
            )


def invitations(size: Size) -> Iterator[tuple[str, str]]:
    """One event in ten has come by mail, two weeks ahead. One more waits for its answer."""
    yield "", calendar_mails.request(uid="open").as_string()
    for start, event in list(events(size))[::10]:
        if (sent := start - timedelta(days=14)) < NOW:
            mail = calendar_mails.mail("REQUEST", event, Date=format_datetime(sent))
            yield ".Archive", mail.as_string()


def write_mail(root: Path, size: Size) -> int:
    for folder in ("", ".Archive", ".Sent"):
        for part in ("cur", "new", "tmp"):
            (root / folder / part).mkdir(parents=True, exist_ok=True)
    every = [*mails(size), *invitations(size)]
    for number, (folder, text) in enumerate(every):
        (root / folder / "cur" / f"{number}.bench:2,S").write_text(text)
    return len(every)


class Subject:
    """One installation, with its owner signed in and its indexes whole."""

    def __init__(self, rig: Rig, deliver: Callable[[bytes], object], stack: ExitStack) -> None:
        stack.enter_context(rig.ledger.hold("worker:benchmark"))  # or a notice would miss one
        self.deliver, self.owner = deliver, Visitor(app_of(rig))
        self.owner.post("/sign-in", token=TOKEN)
        deadline = time.monotonic() + 900
        while (page := parsed(self.owner.get("/today"))).find_class("notice"):
            assert time.monotonic() < deadline, page.text_content()
            time.sleep(1)

    def load(self) -> tuple[float, float]:
        """Milliseconds by the clock, and of this process's CPU."""
        clock, cpu = time.perf_counter(), time.process_time()
        response = self.owner.get("/today")
        taken = 1000 * (time.perf_counter() - clock), 1000 * (time.process_time() - cpu)
        page = parsed(response)
        assert len(page.xpath("//*[@id='day']//details")) == TODAYS_EVENTS
        assert all(page.xpath(f"//*[@id='{it}']//li") for it in ("needing", "awaited"))
        assert len(page.xpath("//*[@id='invitations']//form")) == 3
        assert not page.find_class("notice")
        return taken

    def load_after_a_mail(self) -> tuple[float, float]:
        self.deliver(received().as_bytes())
        time.sleep(0.06)  # a folder that has only just changed is listed at every look
        return self.load()


def local(root: Path, size: Size, stack: ExitStack) -> Subject:
    (root / "calendar").mkdir(parents=True)
    for number, (_, event) in enumerate(events(size)):
        (root / "calendar" / f"{number}.ics").write_bytes(ics(event))
    print(f"{size.name}: {write_mail(root / 'mail', size):,} mails, {number + 1:,} events")
    return Subject(Rig(root, Clock()), mailbox.Maildir(root / "mail").add, stack)


def servers(root: Path, size: Size, stack: ExitStack) -> Subject:
    dovecot, radicale = stack.enter_context(closing(DovecotServer())), Radicale(root / "radicale")
    stack.callback(radicale.stop)
    user, settings = imap_settings(dovecot)
    client = stack.enter_context(dovecot.client(user))
    client.select_folder("INBOX")  # which makes the directories
    home = dovecot.maildir(user).parent
    owner = home.stat()
    write_mail(dovecot.maildir(user), size)
    for path in home.rglob("*"):
        os.chown(path, owner.st_uid, owner.st_gid)
    person = radicale.new_user()
    person.put(f"{person.principal}work/", ics(*(event for _, event in events(size))))
    rig = Rig(root / "home", Clock(), caldav_url=person.url_with_login, **settings)
    return Subject(rig, lambda content: client.append("INBOX", content), stack)


def compare(subjects: list[Subject]) -> bool:
    """The sizes take turns, so that other work slows them alike."""
    met = True
    print(f"{'ms, and the ratio':28}", *(f"{size.name:>20}" for size in SIZES))
    for name, load in (("nothing new", Subject.load), ("after a mail", Subject.load_after_a_mail)):
        rounds = [[load(subject) for subject in subjects] for _ in range(ROUNDS)]
        for kind, label in enumerate(("time", "CPU")):
            medians = [
                statistics.median(it[kind] for it in each) for each in zip(*rounds, strict=True)
            ]
            print(
                f"{name + ', ' + label:28}",
                *(f"{it:13.1f}{it / medians[0]:7.2f}" for it in medians),
            )
            met &= label == "CPU" or max(medians) / medians[0] <= MOST_SLOWDOWN
    return met


def main() -> bool:
    parts = {"local": local, "servers": servers}
    if unknown := set(sys.argv[1:]) - parts.keys():
        sys.exit(f"There is no part {', '.join(unknown)}. Name any of: {', '.join(parts)}.")
    met = True
    for name in sys.argv[1:] or parts:
        print(f"\n{name.capitalize()}")
        with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
            met &= compare([parts[name](Path(folder, it.name), it, stack) for it in SIZES])
    return met


if __name__ == "__main__":
    sys.exit(0 if main() else "A target was missed.")
