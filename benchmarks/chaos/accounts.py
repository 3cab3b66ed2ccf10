"""The owner's calendar on Radicale and mailbox on Dovecot, filled and read directly."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from math import inf
from pathlib import Path

from icalendar import Calendar, Event, vCalAddress

from benchmarks.chaos.api import Api
from benchmarks.chaos.evidence import Content, Effect, Form, Json, Write, marker_of
from benchmarks.chaos.plan import OWNER, Job, Task
from benchmarks.chaos.reading import booked, received
from tests.support.dav_servers import Radicale
from tests.support.dovecot_server import DovecotServer
from tests.support.mailboxes import letter

PASSWORD = "chaos"

# A change moves its event from the first of these hours to the second. New events take the third.
_SEEDED, _MOVED, _NEW = 9, 11, 14


class Accounts:
    def __init__(self, radicale: Radicale, dovecot: DovecotServer, tasks: Sequence[Task]) -> None:
        """Put in the events that are to be changed or cancelled, and the mails to be filed."""
        self._dovecot, self._tasks = dovecot, {task.marker: task for task in tasks}
        self._ids: dict[str, str] = {}  # Countersign's, by title or subject
        self.dav_user = user = radicale.new_user()
        address = user.make_calendar()
        self._folder: Path = (
            radicale.folder / "data/collection-root" / address.removeprefix(user.url)
        )
        self._seeded: dict[str, bytes] = {}  # by marker, as the server stored it
        for task in self._having(Job.CHANGE, Job.CANCELLATION):
            user.put(f"{address}{task.marker}.ics", _event(task))
            self._seeded[task.marker] = (self._folder / f"{task.marker}.ics").read_bytes()

        dovecot.new_user(OWNER, PASSWORD)
        with dovecot.client(OWNER, PASSWORD) as client:
            for task in self._having(Job.FILING):
                for subject in task.letters:
                    # Countersign finds a mail by its day, so they must not all have the same.
                    client.append("INBOX", letter(subject, day=int(task.marker[1:]) % 28 + 1))
        self.subjects = {uid: subject for folder, uid, subject in self._letters("Letter")}

    def learn_ids(self, api: Api) -> None:
        days = [task.day for task in self._tasks.values()]
        for first in range(0, (max(days) - min(days)).days + 1, 90):
            start = min(days) + timedelta(days=first)
            events = api.items("/events", start=start, end=start + timedelta(days=90), limit=1000)
            self._ids |= {event["title"]: event["id"] for event in events}
        mails = api.items("/messages", folder="inbox", limit=1000)
        self._ids |= {mail["subject"]: mail["id"] for mail in mails}

    def call_for(self, marker: str) -> tuple[str, Json]:
        """The tool that does this task, and its arguments."""
        task = self._tasks[marker]
        match task.job:
            case Job.MAIL:
                mail = {"to": [task.address], "subject": f"Note {marker}", "body": "First words."}
                return "send_email", mail
            case Job.EVENT:
                event = {"title": task.title, "attendees": [task.address], **task.hour(_NEW)}
                return "create_calendar_event", event
            case Job.CHANGE:
                change = {"event_id": self._ids[task.title], **task.hour(_MOVED)}
                return "update_calendar_event", change
            case Job.CANCELLATION:
                return "cancel_calendar_event", {"event_id": self._ids[task.title]}
            case Job.FILING:
                ids = [self._ids[subject] for subject in task.letters]
                return "file_email", {"message_ids": ids, "folder": "Archive"}

    def meaning(self, tool: str, args: Json) -> Content:
        """What the servers should show once an action with these arguments is done."""
        if tool in ("send_email", "create_calendar_event"):
            return args
        named = args.get("event_id") or args["message_ids"][0]
        [name] = [name for name, each in self._ids.items() if each == named]
        marker = marker_of({"title": name})
        if tool == "file_email":
            return {"subject": marker, "folder": args["folder"]}
        if tool == "cancel_calendar_event":
            return {"title": name}
        before = booked(self._seeded[marker], 0)[0].content
        return {key: before[key] if args.get(key) is None else args[key] for key in before}

    def effects(self, marker: str = "", writes: Sequence[Write] = ()) -> list[Effect]:
        """What differs from the beginning: for one marker, or for all.

        The servers keep no time for a deletion or a move, so that alone comes from the `writes`.
        """

        def landed(name: str) -> float:
            return min((each.landed for each in writes if each.name == name), default=inf)

        found: list[Effect] = []
        if not marker.startswith((Job.MAIL, Job.FILING)):
            found += self._events(marker)
            found += [
                Effect(Form.DELETION, {"title": task.title}, landed(name), name, [task.address])
                for name, task in self._tasks.items()
                if name in self._seeded
                and marker in name
                and not (self._folder / f"{name}.ics").exists()
            ]
        if not marker or marker.startswith(Job.FILING):
            moved = {(subject, folder) for folder, _, subject in self._letters(f"Letter {marker}")}
            found += [
                Effect(
                    Form.MOVE,
                    {"subject": marker_of({"subject": subject}), "folder": folder},
                    landed(subject),
                )
                for subject, folder in moved
                if folder != "INBOX"
            ]
        return found

    def places(self) -> dict[str, list[str]]:
        """For each mail that was put in, the folder of each copy that there is now."""
        places: dict[str, list[str]] = {subject: [] for subject in self.subjects.values()}
        for folder, _, subject in self._letters("Letter"):
            places[subject].append(folder)
        return places

    def sent_copies(self) -> list[Effect]:
        with self._dovecot.client(OWNER, PASSWORD) as client:
            client.select_folder("Sent", readonly=True)
            copies = client.fetch(client.search(), ["BODY.PEEK[]"]).values()
        return [received(copy[b"BODY[]"], (), 0) for copy in copies]

    def _having(self, *jobs: Job) -> list[Task]:
        return [task for task in self._tasks.values() if task.job in jobs]

    def _events(self, marker: str) -> Iterator[Effect]:
        """From Radicale's own files, which also tell when each was written."""
        for path in self._folder.glob("[!.]*"):
            with suppress(FileNotFoundError):
                content, at = path.read_bytes(), path.stat().st_mtime
                if marker.encode() in content and content != self._seeded.get(path.stem):
                    events = booked(content, at)
                    yield from (each for each in events if marker in marker_of(each.content))

    def _letters(self, words: str) -> list[tuple[str, int, str]]:
        """The folder, UID and subject of each mail with these words in its subject."""
        found = []
        with self._dovecot.client(OWNER, PASSWORD) as client:
            for _, _, folder in client.list_folders():
                client.select_folder(folder, readonly=True)
                mails = client.fetch(client.search(["SUBJECT", words]), ["ENVELOPE"])
                found += [
                    (folder, uid, mail[b"ENVELOPE"].subject.decode()) for uid, mail in mails.items()
                ]
        return found


def _event(task: Task) -> bytes:
    start, end = map(datetime.fromisoformat, task.hour(_SEEDED).values())
    event = Event.new(uid=task.marker, summary=task.title, start=start, end=end)
    event.add("ORGANIZER", vCalAddress(f"mailto:{OWNER}"))
    event.add("ATTENDEE", vCalAddress(f"mailto:{task.address}"))
    return bytes(Calendar.new(subcomponents=[event]).to_ical())
