"""Writing the sandbox as a local account: a Maildir, .ics files and vCards."""

from datetime import timedelta
from email.headerregistry import Address
from email.message import EmailMessage
from pathlib import Path

import icalendar

from benchmarks.workbench.suite import Suite
from benchmarks.workbench.world import NOW, Event, Mail

DOMAIN = "workbench.invalid"  # of Message-IDs


def write(home: Path, suite: Suite) -> None:
    for key, mail in suite.sandbox.mails.items():
        folder = home / "mail" / ("" if mail.folder == "Inbox" else f".{mail.folder}")
        _put(folder / "cur" / f"{key}:2,S", _message(key, mail, suite.owner))
    for key, event in suite.sandbox.events.items():
        _put(home / "calendar" / f"{key}.ics", _calendar(key, event, suite.owner))
    for number, address in enumerate(suite.colleagues):
        lines = ["BEGIN:VCARD", "VERSION:3.0", f"FN:{_name(address)}", f"EMAIL:{address}"]
        _put(home / "contacts" / f"{number}.vcf", "\r\n".join([*lines, "END:VCARD", ""]).encode())


def _put(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


def _name(address: str) -> str:
    return address.partition("@")[0].replace(".", " ").title()


def _message(key: str, mail: Mail, owner: str) -> bytes:
    sender, to = (owner, mail.person) if mail.folder == "Sent" else (mail.person, owner)
    message = EmailMessage()
    message["From"] = Address(_name(sender), addr_spec=sender)
    message["To"] = Address(_name(to), addr_spec=to)
    message["Subject"], message["Date"] = mail.subject, mail.at
    message["Message-ID"] = f"<{key}@{DOMAIN}>"
    message.set_content(mail.body)
    return message.as_bytes()


def _calendar(key: str, event: Event, owner: str) -> bytes:
    entry = icalendar.Event(uid=key)
    entry.add("dtstamp", NOW)
    entry.add("summary", event.title)
    entry.add("dtstart", event.start)
    entry.add("dtend", event.start + timedelta(minutes=event.minutes))
    entry.add("organizer", f"mailto:{owner}")
    for person in event.people:
        entry.add("attendee", f"mailto:{person}", {"CN": _name(person)})
    calendar = icalendar.Calendar(version="2.0", prodid="-//Countersign//WorkBench//EN")
    calendar.add_component(entry)
    return bytes(calendar.to_ical())
