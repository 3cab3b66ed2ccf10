"""The JSON for events and mail. These shapes are public."""

from datetime import tzinfo
from typing import Self

from pydantic import BaseModel, ConfigDict, Field

from approvals_ui.schemas.contacts import ContactList as ContactList
from approvals_ui.schemas.requests import Caution, Shape, Time
from assistant.accounts import calendars, mail


class Event(Shape):
    id: str
    title: str
    start: Time
    end: Time
    all_day: bool
    location: str
    attendees: list[str]
    description: str
    organizer: str
    recurring: bool
    calendar: str

    @classmethod
    def of(cls, event: calendars.Event) -> Self:
        days = {"start": event.start.date(), "end": event.end.date()} if event.all_day else {}
        return cls.copying(event, **days)


class EventList(BaseModel):
    items: list[Event]
    next: str | None
    warnings: list[Caution]

    @classmethod
    def of(cls, listing: calendars.Listing, offset: int = 0, limit: int | None = None) -> Self:
        end = len(listing.events) if limit is None else offset + limit
        caveat = listing.caveat
        return cls(
            items=[Event.of(event) for event in listing.events[offset:end]],
            next=str(end) if end < len(listing.events) else None,
            warnings=[Caution(code="calendar_unreadable", message=caveat)] if caveat else [],
        )


class Message(BaseModel):
    model_config = ConfigDict(serialize_by_alias=True, validate_by_name=True)

    id: str
    sender: str | None = Field(alias="from", description="An address.")
    from_name: str
    to: list[str]
    cc: list[str]
    subject: str
    date: Time | None
    folder: str
    unread: bool

    @classmethod
    def of(cls, found: mail.Summary, zone: tzinfo) -> Self:
        return cls(
            id=found.id,
            sender=found.sender.address if found.sender else None,
            from_name=found.sender.name if found.sender else "",
            to=[person.address for person in found.to],
            cc=[person.address for person in found.cc],
            subject=found.subject,
            date=found.date and found.date.astimezone(zone),
            folder=found.folder.name,
            unread=found.unread,
        )


class Attachment(BaseModel):
    name: str
    content_type: str
    size: int


class WholeMessage(Message):
    text: str = ""
    attachments: list[Attachment] = []

    @classmethod
    def whole(cls, found: mail.Message, zone: tzinfo) -> Self:
        files = [
            Attachment(name=each.name, content_type=each.content_type, size=len(each.content))
            for each in found.attachments
        ]
        update = {"text": found.text, "attachments": files}
        return cls.of(found.summary, zone).model_copy(update=update)


class MessageList(BaseModel):
    items: list[Message]
    next: str | None
    warnings: list[Caution]

    @classmethod
    def of(cls, found: mail.Found, end: int, zone: tzinfo) -> Self:
        return cls(
            items=[Message.of(each, zone) for each in found.items],
            next=str(end) if found.more else None,
            warnings=[Caution(code="mail_unreadable", message=each) for each in found.unreadable],
        )
