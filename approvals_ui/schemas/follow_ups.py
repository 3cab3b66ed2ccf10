"""Follow-ups, as the page lists them and the commands print them. The JSON is public."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import BaseModel, PlainSerializer

from assistant.features.follow_ups.service import Listed
from assistant.service import Service


class FollowUp(BaseModel):
    id: str
    status: str
    message_id: str | None
    subject: str
    awaiting: list[str]
    deadline: Annotated[datetime, PlainSerializer(datetime.isoformat)]
    body: str
    notes: list[str]
    nudge_action_id: str | None

    @classmethod
    def of(cls, service: Service, listed: Listed) -> Self:
        watch = listed.watch
        notes = [watch.note, *(() if watch.status.ended else watch.doubts)]
        return cls(
            id=watch.id,
            status=watch.status,
            message_id=watch.message_id,
            subject=watch.subject,
            awaiting=list(watch.awaiting),
            deadline=service.local(watch.deadline),
            body=watch.nudge,
            notes=[note for note in notes if note],
            nudge_action_id=listed.nudge.id if listed.nudge else None,
        )


class FollowUpList(BaseModel):
    items: list[FollowUp]
    next: None = None
