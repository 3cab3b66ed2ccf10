"""The JSON for contacts. These shapes are public."""

from collections.abc import Sequence
from typing import Self

from pydantic import BaseModel

from approvals_ui.schemas.requests import Caution, Shape
from assistant.accounts import contacts


class Contact(Shape):
    name: str
    emails: list[str]
    groups: list[str]


class ContactList(BaseModel):
    items: list[Contact]
    next: str | None
    warnings: list[Caution]

    @classmethod
    def of(
        cls, found: Sequence[contacts.Contact], unreadable: Sequence[str], offset: int, limit: int
    ) -> Self:
        return cls(
            items=[Contact.copying(each) for each in found[offset : offset + limit]],
            next=str(offset + limit) if offset + limit < len(found) else None,
            warnings=[Caution(code="contact_unreadable", message=each) for each in unreadable],
        )
