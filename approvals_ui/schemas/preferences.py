"""Preferences, as the page lists them and the commands print them. The JSON is public."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, PlainSerializer

from assistant.features.preferences import service as preferences
from assistant.features.preferences import store
from assistant.service import Service

Time = Annotated[datetime, PlainSerializer(datetime.isoformat)]

_SOURCES = {
    store.CARD: "Approved on a card",
    "page": "Added in the settings",
    "command": "Added in the terminal",
}


class Preference(BaseModel):
    id: int
    text: str
    source: str
    thread_id: str | None
    created_at: Time
    edited_at: Time | None

    @classmethod
    def of(cls, service: Service, preference: store.Preference) -> Self:
        return cls(
            id=preference.seq,
            text=preference.text,
            source=preference.source,
            thread_id=preferences.thread_of(service, preference),
            created_at=service.local(preference.created_at),
            edited_at=preference.edited_at and service.local(preference.edited_at),
        )

    @property
    def provenance(self) -> str:
        return _SOURCES.get(self.source, "Added")


class PreferenceList(BaseModel):
    items: list[Preference]
    next: None = None

    @classmethod
    def of(cls, service: Service) -> Self:
        return cls(items=[Preference.of(service, each) for each in preferences.every(service)])
