"""The JSON of the features and of named tokens. Their pages list the same shapes."""

from datetime import date, datetime
from itertools import islice
from typing import Annotated, Self

from pydantic import BaseModel, Field, PlainSerializer

from approvals_ui.schemas.requests import Shape, Time
from assistant.access import delegates, tokens
from assistant.access.tokens import OWNER_NAME
from assistant.features.follow_ups.standing import Standing
from assistant.features.preferences import service as preferences
from assistant.features.preferences import store as preference_store
from assistant.features.routines import service as routines
from assistant.features.routines import store as routine_store
from assistant.features.routines.reports import MAX_FAILURES
from assistant.features.routines.schedules import RUNS_SHOWN, Once
from assistant.features.rules import matching
from assistant.service import Service
from assistant.service.awaiting.nudges import why_unseen

# Unlike a Time, it is never a date.
Moment = Annotated[datetime, PlainSerializer(datetime.isoformat)]

_PAUSES: dict[routine_store.Pause | None, str] = {
    routine_store.Pause.OWNER: "You paused it.",
    routine_store.Pause.FAILURES: (
        f"It failed {MAX_FAILURES} times in a row. It goes on when a run or a retry succeeds."
    ),
    routine_store.Pause.RESTORE: "It came back from a backup. Resume it if you still want it.",
}
_SOURCES = {
    preference_store.CARD: "Approved on a card",
    "page": "Added in the settings",
    "command": "Added in the terminal",
}


class Preference(Shape):
    id: int
    text: str
    source: str
    thread_id: str | None
    created_at: Moment
    edited_at: Moment | None

    @classmethod
    def of(cls, service: Service, preference: preference_store.Preference) -> Self:
        return cls.copying(
            preference,
            id=preference.seq,
            thread_id=preferences.thread_of(service, preference),
            created_at=service.local(preference.created_at),
            edited_at=preference.edited_at and service.local(preference.edited_at),
        )

    @property
    def provenance(self) -> str:
        return _SOURCES.get(self.source, "Added")


class Routine(Shape):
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
    def of(cls, service: Service, routine: routine_store.Routine) -> Self:
        schedule, due_at, now = routine.schedule, routine.due_at, service.now()
        times, late = [], False
        if due_at:
            late = due_at <= now
            times = [due_at] * late + list(islice(schedule.after(now), RUNS_SHOWN - late))
        held_by = routines.held_by(service, routine) if late else None
        return cls.copying(
            routine,
            cron=None if isinstance(schedule, Once) else schedule.expression,
            at=service.local(schedule.at) if isinstance(schedule, Once) else None,
            description=schedule.describe(now),
            note=routines.why_held(held_by) if held_by else _PAUSES.get(routine.paused),
            next_runs=[service.local(moment) for moment in times],
            created_at=service.local(routine.created_at),
        )


class RoutineList(BaseModel):
    items: list[Routine]
    next: str | None = None


class FollowUp(Shape):
    id: str
    status: str
    message_id: str | None
    subject: str
    awaiting: list[str]
    deadline: Moment
    body: str
    notes: list[str]
    problem: str | None  # what keeps an open follow-up from seeing the answer
    mail_action_id: str | None  # of its mail, while that has yet to reach someone awaited
    nudge_action_id: str | None
    nudge_status: str | None

    @classmethod
    def of(cls, service: Service, standing: Standing) -> Self:
        watch, nudge, mail = standing.watch, standing.nudge, standing.waits_for
        return cls.copying(
            watch,
            deadline=service.local(watch.deadline),
            body=watch.nudge,
            notes=standing.notes,
            problem=None
            if watch.status.ended
            else why_unseen(service.accounts, standing.account_tag),
            mail_action_id=mail.id if mail else None,
            nudge_action_id=nudge.id if nudge else None,
            nudge_status=nudge.status if nudge else None,
        )


class Rule(Shape):
    name: str
    type: str
    description: str
    addresses: list[str]
    folder: str | None
    tools: list[str]
    account: str | None  # the address of the account whose mail it approves
    token: str | None
    until: date | None
    daily_cap: int | None
    status: str
    uses: int
    uses_today: int
    last_used_at: Time | None

    @classmethod
    def of(cls, service: Service, rule: matching.Rule) -> Self:
        condition, now = rule.condition, service.now()
        first, is_mail = service.accounts.owner.email, condition.type is matching.RuleType.MAIL
        return cls.copying(
            rule,
            **vars(condition) | {"account": (condition.account or first) if is_mail else None},
            description=condition.describe(first if service.accounts.several else ""),
            token=None if rule.origin == OWNER_NAME else rule.origin,
            status=rule.status(now),
            uses_today=rule.uses_today(now),
            last_used_at=rule.last_used_at and service.local(rule.last_used_at),
        )

    @property
    def small_print(self) -> str:
        whose = f"For the token {self.token}" if self.token else "For your own requests"
        parts = (
            whose if self.daily_cap else "For every request",
            self.until and f"until {self.until.day} {self.until:%b %Y}",
            self.daily_cap and f"{self.uses_today} of {self.daily_cap} today",
            {0: "never used", 1: "used once"}.get(self.uses, f"used {self.uses:,} times"),
        )
        return " · ".join(part for part in parts if part)


class Token(Shape):
    name: str
    scopes: list[str]
    created_at: Time
    revoked_at: Time | None

    @classmethod
    def of(cls, service: Service, token: tokens.Token) -> Self:
        revoked_at = token.revoked_at and service.local(token.revoked_at)
        return cls.copying(token, created_at=service.local(token.created_at), revoked_at=revoked_at)


class NewToken(Token):
    token: str


class Delegate(Shape):
    name: str
    decide: list[str]
    account: str | None
    until: date | None
    description: str
    notified: bool  # their URL is a secret
    status: str
    created_at: Time
    revoked_at: Time | None

    @classmethod
    def of(cls, service: Service, delegate: delegates.Delegate) -> Self:
        grant = delegate.grant
        return cls(
            name=delegate.name,
            decide=list(grant.areas),
            account=grant.account,
            until=grant.until,
            description=grant.describe(),
            notified=bool(delegate.notify_url),
            status=delegate.status(service.now()),
            created_at=service.local(delegate.created_at),
            revoked_at=delegate.revoked_at and service.local(delegate.revoked_at),
        )
