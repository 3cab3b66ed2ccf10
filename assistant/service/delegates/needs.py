"""The mail and the files that a delegate may open: those that one of their cards needs."""

import json
from collections.abc import Iterator

import sqlalchemy as sa

from assistant.accounts import INSIDE, Accounts
from assistant.accounts.mail import Attachment, Message
from assistant.actions.cards import Card
from assistant.actions.fields import Control
from assistant.errors import NotFound
from assistant.ledger.records import Actor
from assistant.ledger.tables import actions
from assistant.service import Service, uploads
from assistant.service.delegates.narrowing import narrowed
from assistant.service.reading import queries


def mail(service: Service, message_id: str) -> Message:
    """A mail that a card answers, passes on or lists."""
    if not (accounts := _for_mail(service, message_id)):
        raise NotFound("No card of yours is about this mail.")
    return accounts.mailbox.read(message_id)


def file(service: Service, file_id: str, by: Actor) -> Attachment:
    """For a delegate: one that they have added, or one of a card or of the mail behind it."""
    if not service.delegate:
        uploads.check_access(service, file_id, by)
        return service.accounts.attachment(file_id)
    message_id = file_id.partition(INSIDE)[0].rpartition(".")[0]
    accounts = _for_file(service, file_id) or _for_mail(service, message_id)
    if message_id and not accounts:
        raise NotFound("No card of yours needs this file.")
    return (accounts or service.accounts).attachment(file_id)


def _for_mail(service: Service, message_id: str) -> Accounts | None:
    for card, accounts in _cards_naming(service, message_id):
        if message_id in (card.preview.original, *(it.message_id for it in card.preview.facts)):
            return accounts
    return None


def _for_file(service: Service, file_id: str) -> Accounts | None:
    for card, accounts in _cards_naming(service, file_id):
        lists = (field for field in card.lists if field.control is Control.FILES)
        if any(option.value == file_id for field in lists for option in field.offered):
            return accounts
    return None


def _cards_naming(service: Service, name: str) -> Iterator[tuple[Card, Accounts]]:
    """Those that this service shows, each with accounts that hold what is on it."""
    if not name:
        return
    holds_it = sa.cast(actions.c.effect, sa.Text).contains(json.dumps(name), autoescape=True)
    with service.ledger.read() as tx:
        query = sa.select(actions.c.id).where(holds_it).order_by(actions.c.seq.desc())
        found = tx.connection.scalars(query).all()
    for action_id in found:
        try:
            action = queries.action(service, action_id)
        except NotFound:
            continue
        wider = narrowed(service, service.delegate, action.effect) if service.delegate else service
        yield queries.card(service, action), wider.accounts
