"""Standing rules, which decide in the owner's place."""

from collections.abc import Callable, Collection
from datetime import datetime
from functools import partial

from assistant.features.rules import applying, recording, restoring, store
from assistant.features.rules.service import revoke_in
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, Actor, Request
from assistant.service import AskModel, Job, Service
from assistant.service.restore import OutlastsRestore


class Rules(OutlastsRestore):
    actor = recording.ASKER
    label = "a standing rule"

    def on_proposed(self, service: Service, tx: Transaction, action: Action) -> Action:
        return applying.unless_blocked(service, tx, action)

    def check_delegated(self, service: Service, tx: Transaction, action: Action) -> None:
        applying.check_unblocked(service, tx, action)

    def on_pause(
        self, service: Service, request: Request, shown: Collection[str]
    ) -> Callable[[Transaction], None]:
        proposals = applying.gather(service, request.id, shown)
        return lambda tx: applying.approve_covered(service, tx, request, proposals)

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        return [Job("replies", 20, partial(recording.record_replies, service))]

    def take_from(
        self, service: Service, tx: Transaction, backup: Transaction, made_at: datetime
    ) -> list[str]:
        return list(restoring.bring_back_blocks(service, tx, backup, made_at))

    def on_token_revoked(self, tx: Transaction, name: str, by: Actor) -> None:
        """Its rules go with it, so nothing that it has asked for happens without the owner."""
        for rule in store.every(tx):
            if rule.origin == name and not rule.revoked_at:
                revoke_in(tx, rule, by)

    def has_actor(self, tx: Transaction, name: str) -> bool:
        return any(rule.name.casefold() == name for rule in store.every(tx))
