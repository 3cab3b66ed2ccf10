"""Rules and tokens, as the pages list them and the commands print them. The JSON is public."""

from datetime import date, datetime
from typing import Self

from pydantic import BaseModel

from approvals_ui.schemas.requests import Time
from assistant.access import tokens
from assistant.access.tokens import OWNER_NAME
from assistant.features.rules import matching
from assistant.service import Service


class Rule(BaseModel):
    name: str
    type: str
    description: str
    addresses: list[str]
    folder: str | None
    tools: list[str]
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
        return cls(
            name=rule.name,
            type=condition.type,
            description=condition.describe(),
            addresses=list(condition.addresses),
            folder=condition.folder,
            tools=list(condition.tools),
            token=None if rule.origin == OWNER_NAME else rule.origin,
            until=rule.until,
            daily_cap=rule.daily_cap,
            status=rule.status(now),
            uses=rule.uses,
            uses_today=rule.uses_today(now),
            last_used_at=_local(service, rule.last_used_at),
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


class RuleList(BaseModel):
    items: list[Rule]
    next: None = None


class Token(BaseModel):
    name: str
    scopes: list[str]
    created_at: Time
    revoked_at: Time | None

    @classmethod
    def of(cls, service: Service, token: tokens.Token) -> Self:
        return cls(
            name=token.name,
            scopes=list(token.scopes),
            created_at=service.local(token.created_at),
            revoked_at=_local(service, token.revoked_at),
        )


class NewToken(Token):
    token: str


class TokenList(BaseModel):
    items: list[Token]
    next: None = None


def _local(service: Service, moment: datetime | None) -> datetime | None:
    return moment and service.local(moment)
