"""Putting a backup in the ledger's place without doing anything a second time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from datetime import datetime

import sqlalchemy as sa

from assistant.access import delegates, tokens
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Role
from assistant.ledger.tables import history, requests, threads
from assistant.ledger.uploads import uploads
from assistant.service import Feature, Service, named_tokens
from assistant.service.decisions import review
from assistant.service.delegates import managing, names

_OPEN = [status for status in ActionStatus if not status.ended]


class OutlastsRestore(Feature, ABC):
    """A feature whose tables a restore does not replace. It picks from the backup's itself."""

    @abstractmethod
    def take_from(
        self, service: Service, tx: Transaction, backup: Transaction, made_at: datetime
    ) -> list[str]:
        """Returns what the owner should know of what was not taken."""


def dropped_by(service: Service, backup: Transaction) -> list[Action]:
    """The actions that the backup does not know of, and that are open or in the queue."""
    known = {action.id for action in backup.actions.having(*ActionStatus)}
    with service.ledger.read() as tx:
        found = tx.actions.having(*_OPEN, ActionStatus.FAILED, ActionStatus.PARTIAL)
    return [it for it in found if it.id not in known and (it.needs_person or not it.status.ended)]


def restore(
    service: Service,
    backup: Transaction,
    made_at: datetime,
    replace: Callable[[Transaction], None],
    by: Actor,
) -> tuple[int, list[str]]:
    """Returns the number of actions that need the person, and what else they should know.

    It is one transaction, so no worker ever sees the approvals of the backup.
    """
    with service.write() as tx:
        latest = {action.id: action for action in tx.actions.having(*ActionStatus)}
        doubtful = _names_in_doubt(tx, backup)
        foreign = _threads_of_namesakes(tx, backup, doubtful)
        tx.leases.revoke_all_work()
        replace(tx)
        for thread_id, origin in foreign.items():
            _disown(tx, thread_id, origin)
        _rename_namesakes(tx, doubtful)
        tx.requests.set_backed_up_at(made_at)
        notes = [*_tokens_left_out(tx, backup), *_delegates_left_out(service, tx, backup)]
        _keep_as_revoked(tx, backup, doubtful)
        for feature in service.features:
            feature.on_restore(tx)
            if isinstance(feature, OutlastsRestore):
                notes += feature.take_from(service, tx, backup, made_at)
        doubt = review.restored(service, made_at)
        # With the events last, no sibling is left approved for their return to warn.
        for action in sorted(tx.actions.having(*_OPEN), key=lambda each: each.role is Role.EVENT):
            _ask_again(tx, action, latest.get(action.id, action), doubt, by)
        managing.stop_ungranted(service, tx, by)
        return tx.actions.count_waiting(), notes


def _names_in_doubt(tx: Transaction, backup: Transaction) -> set[str]:
    """The names in the backup that would pass for a token or a delegate of ours, and are not."""
    others = named_tokens.holders(tx) - tokens.also_in(tx, backup) - delegates.also_in(tx, backup)
    alike = set(map(str.casefold, others))
    named = sa.union(sa.select(history.c.actor), sa.select(uploads.c.origin))
    return {name for name in backup.connection.scalars(named) if name.casefold() in alike}


def _threads_of_namesakes(
    tx: Transaction, backup: Transaction, doubtful: set[str]
) -> dict[str, str]:
    """By id, the origin of each thread that was begun by someone else with a name of ours."""
    query = sa.select(threads.c.id, threads.c.origin).where(threads.c.origin.in_(doubtful))
    ours = set(tx.connection.execute(query))
    return {row.id: row.origin for row in backup.connection.execute(query) if row not in ours}


def _disown(tx: Transaction, thread_id: str, origin: str) -> None:
    former = _former(origin)
    tx.connection.execute(threads.update().where(threads.c.id == thread_id).values(origin=former))
    asked = requests.update().where(requests.c.thread_id == thread_id, requests.c.origin == origin)
    tx.connection.execute(asked.values(origin=former, idempotency_key=None))


def _rename_namesakes(tx: Transaction, doubtful: set[str]) -> None:
    """In what else goes by a name: the history, the last editor of a card, and added files."""
    for column in names.DOERS:
        for name in doubtful:
            names.rename(tx, column, name, _former(name))


def _keep_as_revoked(tx: Transaction, backup: Transaction, doubtful: set[str]) -> None:
    """Only a row tells that a restored name is a delegate's, whose words are not the owner's."""
    acted = tx.history.names()
    for each in delegates.every(backup):
        name = _former(each.name) if each.name in doubtful else each.name
        if name in acted and not delegates.called(tx, name):
            delegates.add(tx, name, each.grant)
            delegates.revoke(tx, name)


def _former(name: str) -> str:
    """Tokens and delegates see what was done under their name, and none can have this one."""
    return f"{name} (from a backup)"


def _delegates_left_out(service: Service, tx: Transaction, backup: Transaction) -> Iterator[str]:
    same, now = delegates.also_in(tx, backup), service.local(tx.now)
    revoked = {each.name for each in delegates.every(tx) if each.revoked_at}
    for delegate in (each for each in delegates.every(backup) if each.is_live(now)):
        told = f"Not restored: the delegate {delegate.name} ({delegate.grant.describe()})"
        namesake = delegates.called(tx, delegate.name)
        if delegate.name not in same and namesake and namesake.is_live(now):
            yield f"{told}, since this home has another grant of that name."
        elif delegate.name not in same:
            yield f"{told}. Add them again, in Settings."
        elif delegate.name in revoked:
            yield f"{told}, since you have revoked their grant."


def _tokens_left_out(tx: Transaction, backup: Transaction) -> Iterator[str]:
    same = tokens.also_in(tx, backup)
    revoked = {token.name for token in tokens.every(tx) if token.revoked_at}
    for token in tokens.every(backup, tokens.tokens.c.revoked_at.is_(None)):
        told = f"Not restored: the token {token.name} ({', '.join(token.scopes)})"
        if token.name not in same:
            yield f"{told}. Make one under a new name, in Settings."
        elif token.name in revoked:
            yield f"{told}, since you have revoked it."


def _ask_again(tx: Transaction, action: Action, latest: Action, doubt: str, by: Actor) -> None:
    # A page that is still open may name a revision that the backup never reached.
    action = tx.actions.skip_to_revision(action, latest.revision)
    receipt = (latest.receipt or latest.journal.receipt()).summary
    # An earlier restore may have left the receipt only in its warning.
    receipt = receipt or (latest.doubt.about if latest.doubt else "")
    effect = action.effect
    if action.role is not Role.QUESTION:
        told = f"{doubt} Its last receipt read: {receipt}" if receipt else doubt
        effect = effect.with_doubt(told, receipt)
    status = action.status if action.status.awaits_decision else ActionStatus.PENDING
    tx.actions.move(action, status, by, effect=effect, receipt=action.receipt)
