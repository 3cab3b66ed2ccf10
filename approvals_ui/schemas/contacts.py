"""The JSON for contacts. These shapes are public."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel, Field

from approvals_ui.schemas.requests import Caution, Shape
from assistant.accounts import contacts


class Phone(Shape):
    number: str
    label: str = Field(description="Any of the words home, work, mobile, fax and pager.")


class Contact(Shape):
    name: str
    emails: list[str]
    groups: list[str]
    phones: list[Phone]
    title: str
    company: str
    timezone: str = Field(description="As it is stored. Most often an IANA name or an offset.")

    @classmethod
    def of(cls, contact: contacts.Contact) -> Self:
        return cls.copying(contact, title="".join(contact.titles[:1]), timezone=contact.zone)


class ContactList(BaseModel):
    items: list[Contact]
    next: str | None
    warnings: list[Caution]

    @classmethod
    def of(
        cls, found: Sequence[contacts.Contact], unreadable: Sequence[str], offset: int, limit: int
    ) -> Self:
        return cls(
            items=[Contact.of(each) for each in found[offset : offset + limit]],
            next=str(offset + limit) if offset + limit < len(found) else None,
            warnings=[Caution(code="contact_unreadable", message=each) for each in unreadable],
        )
