"""The service as a delegate has it. Their pages, notifications and agents all work on that."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial

from assistant.access.delegates import Delegate, Grant
from assistant.accounts.account import Account
from assistant.accounts.calendars.reservations import Reservation, Reservations
from assistant.accounts.mail import Attachment
from assistant.accounts.narrowed import View, narrow
from assistant.accounts.narrowed.calendar import BUSY
from assistant.accounts.narrowed.closed import Closed
from assistant.accounts.uploads import FileInfo, Uploads
from assistant.ledger import offers, uploads
from assistant.ledger.records import Effect
from assistant.owner import Owner
from assistant.service import Service
from assistant.service.delegates import coverage

_GONE = "The account of this grant is no longer in the settings. Ask the owner."


def narrowed(service: Service, delegate: Delegate, card: Effect | None = None) -> Service:
    """It reads nothing yet, so it is cheap, and it does not ask whether the grant is still live.

    With the effect of a covered `card`, the accounts also hold the files and mails on that card.
    """
    whole, grant = service.whole, delegate.grant
    named = coverage.texts_of(card) if card else []
    mails = coverage.mails_among(named)
    files = {found[0] for found in map(uploads.ID.match, named) if found}
    only = _only(whole, grant)
    sees_calendar = "calendar" in grant.areas and not (only and only.fault == _GONE)
    view = View(
        sees_calendar, "mail" in grant.areas, whole.now, only, mails, partial(_hides, whole, grant)
    )
    stored, reserved = whole.accounts.uploads, whole.accounts.reservations
    accounts = replace(
        narrow(whole.accounts, view),
        uploads=stored and _OwnUploads(whole, stored, delegate.name, files),
        reservations=reserved and _Reserved(whole, reserved, grant),
    )
    return replace(whole, accounts=accounts, channels=(), delegate=delegate, narrowed_from=whole)


def _only(whole: Service, grant: Grant) -> Account | None:
    if grant.account is None:
        return None
    usual = whole.accounts.owner
    if account := coverage.granted_account(whole.accounts, grant):
        owner = replace(account.owner, zone=usual.zone, hours=usual.hours)
        return replace(account, owner=replace(owner, video_link=usual.video_link))
    owner = Owner(grant.address or "", usual.zone, (), usual.hours)
    return Account(grant.account, owner, None, None, None, None, sees_mail=False, fault=_GONE)


def _hides(whole: Service, grant: Grant, offer_id: str) -> bool:
    """Whether the offer is another account's, which may keep its holds in this one's calendar."""
    if grant.account is None:
        return False
    with whole.ledger.read() as tx:
        offer = offers.find(tx, offer_id)
    return offer is not None and {offer.account, offer.calendar_account} != {grant.account}


@dataclass(frozen=True)
class _OwnUploads(Closed):
    whole: Service
    uploads: Uploads
    origin: str
    also: Collection[str]

    def info(self, file_id: str) -> FileInfo | None:
        return self.uploads.info(file_id) if self._shows(file_id) else None

    def read(self, file_id: str) -> Attachment | None:
        return self.uploads.read(file_id) if self._shows(file_id) else None

    def _shows(self, file_id: str) -> bool:
        with self.whole.ledger.read() as tx:
            upload = uploads.get(tx, file_id)
        return upload is not None and (upload.origin == self.origin or file_id in self.also)


@dataclass(frozen=True)
class _Reserved:
    """A time that is on offer outside the grant is only taken."""

    whole: Service
    reserved: Reservations
    grant: Grant

    def now(self) -> datetime:
        return self.reserved.now()

    def every(self) -> list[Reservation]:
        found = self.reserved.every() if "calendar" in self.grant.areas else []
        return [
            it if self._shows(it) else Reservation("", BUSY, (), it.start, it.end) for it in found
        ]

    def _shows(self, reservation: Reservation) -> bool:
        if not reservation.action_id:
            return not _hides(self.whole, self.grant, reservation.offer_id)
        with self.whole.ledger.read() as tx:
            card = tx.actions.find(reservation.action_id)
        return card is not None and coverage.covers(self.whole, self.grant, card.tool, card.effect)
