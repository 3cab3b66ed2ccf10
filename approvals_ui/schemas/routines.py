"""Routines, as the API, the commands and the page give them. The JSON is public."""

from itertools import islice
from typing import Self

from pydantic import BaseModel, Field

from approvals_ui.schemas.requests import Time
from assistant.features.routines import store as routines
from assistant.features.routines.schedules import RUNS_SHOWN, Once
from assistant.features.routines.service import HELD
from assistant.service import Service


class Routine(BaseModel):
    id: str
    text: str
    cron: str | None
    at: Time | None
    description: str = Field(description="The schedule in words.")
    status: str = Field(description="active, paused or ended.")
    note: str | None = Field(description="Why it is paused, or why its next run is late.")
    next_runs: list[Time]
    last_request_id: str | None = Field(description="The request of its latest run.")
    created_at: Time

    @classmethod
    def of(cls, service: Service, routine: routines.Routine) -> Self:
        schedule, due_at, now = routine.schedule, routine.due_at, service.now()
        times, late = [], False
        if due_at:
            late = due_at <= now
            times = [due_at] * late + list(islice(schedule.after(now), RUNS_SHOWN - late))
        return cls(
            id=routine.id,
            text=routine.text,
            cron=None if isinstance(schedule, Once) else schedule.expression,
            at=service.local(schedule.at) if isinstance(schedule, Once) else None,
            description=schedule.describe(now),
            status=routine.status,
            note=HELD if late and routine.held else routine.paused,
            next_runs=[service.local(moment) for moment in times],
            last_request_id=routine.last_request_id,
            created_at=service.local(routine.created_at),
        )


class RoutineList(BaseModel):
    items: list[Routine]
    next: str | None = None
