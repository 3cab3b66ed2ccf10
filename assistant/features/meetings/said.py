"""A guest's words, as a card quotes them."""

from datetime import datetime, tzinfo
from typing import Self

from pydantic import BaseModel, ConfigDict

from assistant.actions.cards import Fact
from assistant.dates import describe_time
from assistant.ledger.offers import Answer


class Said(BaseModel):
    model_config = ConfigDict(frozen=True)

    message_id: str
    guest: str
    when: str
    words: str

    @classmethod
    def of(cls, answer: Answer, zone: tzinfo) -> Self:
        when = describe_time(datetime.fromisoformat(answer.date).astimezone(zone))
        return cls(message_id=answer.message_id, guest=answer.guest, when=when, words=answer.words)

    def facts(self) -> tuple[Fact, Fact]:
        return (
            Fact("Answer", f"From {self.guest} on {self.when}", message_id=self.message_id),
            Fact("Their words", f"“{self.words}”", style="echo"),
        )
