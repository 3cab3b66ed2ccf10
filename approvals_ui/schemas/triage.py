"""Triage, as its page shows it and its commands print it. The JSON is public."""

from dataclasses import asdict
from typing import Self

from pydantic import BaseModel

from approvals_ui.schemas.requests import Time
from assistant.features.triage import service as triage
from assistant.features.triage.entries import Stage
from assistant.service import Service

_PROGRESS = {
    Stage.TO_DRAFT: "The draft waits for its turn.",
    Stage.DRAFTING: "The draft is being written.",
    Stage.TO_WITHDRAW: "The draft is being sent. It is withdrawn if it comes back.",
}


class Status(BaseModel):
    enabled: bool
    instructions: str
    hourly_cap: int
    calls_this_hour: int
    waiting: int
    capped: bool
    problem: str | None

    @classmethod
    def of(cls, service: Service, model: str | None) -> Self:
        status = triage.status(service)
        return cls(
            **asdict(status)
            | {"problem": (status.problem or None) if model else triage.NEEDS_MODEL}
        )

    @property
    def summary(self) -> str:
        words = [f"Triage is {'on' if self.enabled else 'off'}."]
        if self.enabled or self.waiting:
            words.append(
                f"Model calls in the last hour: {self.calls_this_hour} of {self.hourly_cap}."
            )
        if self.waiting:
            mails = "1 mail waits" if self.waiting == 1 else f"{self.waiting:,} mails wait"
            words.append(f"{mails}{' because of the cap' if self.capped else ''}.")
        return " ".join(words)


class Verdict(BaseModel):
    message_id: str
    sender: str
    subject: str
    arrived_at: Time
    verdict: str
    reason: str
    corrected_from: str | None
    can_draft: bool
    thread_id: str | None
    note: str | None

    @classmethod
    def of(cls, service: Service, listed: triage.Listed) -> Self:
        entry = listed.entry
        return cls(
            message_id=entry.message_id,
            sender=entry.sender,
            subject=entry.subject,
            arrived_at=service.local(entry.arrived_at),
            verdict=str(entry.correction or entry.verdict),
            reason=entry.reason,
            corrected_from=entry.correction and entry.verdict,
            can_draft=not entry.no_draft,
            thread_id=listed.thread_id,
            note=_PROGRESS.get(entry.stage) or entry.note or None,
        )


class VerdictList(BaseModel):
    items: list[Verdict]
    next: str | None

    @classmethod
    def of(cls, service: Service, cursor: int | None) -> Self:
        page = triage.page(service, cursor)
        items = [Verdict.of(service, each) for each in page.items]
        return cls(items=items, next=str(page.next) if page.next else None)
