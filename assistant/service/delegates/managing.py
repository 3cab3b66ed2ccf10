"""Making, listing and revoking delegates. Only the owner does."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import get_args

import sqlalchemy as sa

from assistant.access import delegates
from assistant.access.delegates import Delegate, Grant
from assistant.access.sign_in import Access
from assistant.accounts.account import Account
from assistant.errors import Conflict, Invalid, NotFound
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Actor, Area, RequestStatus, Role
from assistant.ledger.tables import history, requests
from assistant.service import Service
from assistant.service.decisions import standing
from assistant.service.delegates import authority, names

log = logging.getLogger(__name__)

AREAS: tuple[Area, ...] = get_args(Area)
MAX_URL = 2000


@dataclass(frozen=True)
class NewDelegate:
    """A delegate as the owner has typed them."""

    name: str
    decide: Sequence[str]
    account: str = ""
    until: str = ""
    notify: str = ""
    notify_content: bool = False


@dataclass(frozen=True)
class Revoked:
    delegate: Delegate
    returned: int  # approvals that are cards again
    stopped: int  # requests that were not finished


def add(service: Service, new: NewDelegate, by: Actor) -> tuple[Delegate, str]:
    """Returns the delegate and their token, which cannot be had again.

    The name may be that of a grant that has ended, of which the new one inherits nothing.
    """
    authority.owner_only(service, by)
    name, url = names.plain(new.name), new.notify.strip()
    faults = dict(_grant_faults(service, new)) | dict(_notify_faults(service, url, new))
    with service.write() as tx:
        names.free(service, tx, name)
        if faults := dict(names.faults(service, tx, name)) | faults:
            raise Invalid(faults)
        token = delegates.add(tx, name, _grant(service, new), url or None, new.notify_content)
        delegate = _get(tx, name)
    log.info("delegate.added", extra={"delegate": name})
    return delegate, token


def every(service: Service) -> list[Delegate]:
    """The active ones first."""
    authority.owner_only(service)
    with service.ledger.read() as tx:
        found, now = delegates.every(tx), service.local(tx.now)
    return sorted(found, key=lambda each: (each.status(now), each.name.casefold()))


def get(service: Service, name: str) -> Delegate:
    authority.owner_only(service)
    with service.ledger.read() as tx:
        return _get(tx, name)


def new_link(service: Service, access: Access, name: str, by: Actor) -> str:
    """It signs the delegate in once, and voids their links that have not been used."""
    authority.owner_only(service, by)
    delegate = get(service, name)
    if not delegate.is_live(service.now()):
        ended = "has been revoked" if delegate.revoked_at else "has ended"
        raise Conflict(f"The grant of {delegate.name} {ended}. Add them again.")
    return access.new_link(service.pages_url(), delegate.name)


def revoke(service: Service, name: str, by: Actor) -> Revoked:
    """Also after the last day, since approvals that were given in time outlast that.

    For the same reason it revokes the earlier grants of that name, which may only have expired.
    """
    authority.owner_only(service, by)
    with service.write() as tx:
        delegate = _get(tx, name)
        if delegate.revoked_at:
            raise Conflict(f"The grant of {delegate.name} is already revoked.")
        grants = names.with_earlier_grants(tx, name := delegate.name)
        for each in grants:
            delegates.revoke(tx, each)
        returned = standing.take_back(
            tx,
            lambda _, approver: approver.name in grants,
            by,
            f"{name} had approved this, and their grant was revoked.",
        )
        for request_id in (unfinished := _unfinished(tx, requests.c.origin.in_(grants))):
            _stop(tx, request_id, by)
        revoked = Revoked(_get(tx, name), returned, len(unfinished))
    log.info("delegate.revoked", extra={"delegate": name})
    return revoked


def decided(service: Service, name: str, limit: int) -> list[Action]:
    """The actions that they have decided on or changed, the latest of those decisions first."""
    authority.owner_only(service)
    with service.ledger.read() as tx:
        lines = sa.select(history.c.action_id).where(
            history.c.actor == _get(tx, name).name, history.c.action_id.is_not(None)
        )
        latest = lines.group_by(history.c.action_id).order_by(sa.func.max(history.c.seq).desc())
        return [tx.actions.get(each) for each in tx.connection.scalars(latest.limit(limit)).all()]


def stop_ungranted(service: Service, tx: Transaction, by: Actor) -> None:
    """For a restore, which brings back requests of delegates who are gone or were never here."""
    for request_id in _unfinished(tx):
        if authority.asker_is_gone(service, tx, request_id):
            _stop(tx, request_id, by)


def _unfinished(tx: Transaction, *conditions: sa.ColumnElement[bool]) -> Sequence[str]:
    going = requests.c.status.in_([each for each in RequestStatus if not each.ended])
    return tx.connection.scalars(sa.select(requests.c.id).where(going, *conditions)).all()


def _stop(tx: Transaction, request_id: str, by: Actor) -> None:
    """Its agents do no more. Its cards stay, for the owner to decide."""
    for action in tx.actions.of_requests(request_id):
        if action.role is Role.QUESTION and action.status is ActionStatus.PENDING:
            why = "Nobody is left to answer it."
            tx.actions.move(action, ActionStatus.WITHDRAWN, by, message=why)
    error = f"The grant of {tx.requests.origin(request_id)} has ended, so this went no further."
    tx.requests.end(request_id, RequestStatus.FAILED, by, error=error)


def _get(tx: Transaction, name: str) -> Delegate:
    if delegate := delegates.called(tx, names.plain(name)):
        return delegate
    raise NotFound(f"There is no delegate {name[:80]!r}. `countersign delegates list` names them.")


def _grant(service: Service, new: NewDelegate) -> Grant:
    areas = tuple(area for area in AREAS if area in new.decide)
    until = date.fromisoformat(new.until) if new.until else None
    if not new.account:
        return Grant(areas, until=until)
    account = service.accounts.named(new.account)
    return Grant(areas, account.name, account.owner.email.lower(), until)


def _grant_faults(service: Service, new: NewDelegate) -> Iterator[tuple[str, str]]:
    if not new.decide or not set(new.decide) <= set(AREAS):
        yield "decide", f"Choose what they may decide: {', '.join(AREAS)} or both."
    try:
        if new.account and (fault := _unfit(service.accounts.named(new.account), new.decide)):
            yield "account", fault
    except NotFound as missing:
        yield "account", str(missing)
    try:
        if new.until:
            standing.last_day(service.now().date(), new.until)
    except Invalid as invalid:
        yield from invalid.fields.items()


def _unfit(account: Account, areas: Sequence[str]) -> str:
    if account.fault:  # its address may be wrong, and the grant would keep that
        return f"{account.fault} Put that right first."
    if "calendar" in areas and account.calendar is None:
        return f"The account “{account.name}” has no calendar. Choose another, or only mail."
    if "mail" in areas and not (account.mailbox or account.transport):
        return f"The account “{account.name}” has no mail. Choose another, or only the calendar."
    return ""


def _notify_faults(service: Service, url: str, new: NewDelegate) -> Iterator[tuple[str, str]]:
    """No fault quotes the URL, which is a secret."""
    if new.notify_content and not url:
        yield "notify", "Give the URL to which notifications are to go."
    elif url and not (len(url) <= MAX_URL and len(url.split()) == 1 and service.is_channel(url)):
        yield "notify", "Apprise cannot use this. Give one URL, as Apprise's page for it shows."
