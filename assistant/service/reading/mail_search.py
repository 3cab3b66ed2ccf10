"""A page of mail for a person or a program: the rows, and what stands beside them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import datetime

from assistant.accounts.mail import Folder, Summary, finding, waiting
from assistant.accounts.mail.finding import Findings, Search
from assistant.errors import checking
from assistant.ledger import snoozes
from assistant.service import Service


@dataclass(frozen=True)
class Results:
    found: Findings
    snippets: Mapping[str, str]  # by id
    snoozed: Mapping[str, datetime]  # until when, by id
    elsewhere: Mapping[Folder, int]  # how many more match in folders that were left out


def search(service: Service, typed: Search, offset: int, limit: int) -> Results:
    mailbox = service.accounts.mailbox
    with checking("q"):
        found = finding.find(service.accounts, typed, service.now(), offset, limit)
    snippets = mailbox.snippets([mail.id for mail in found.items]) if found.items else {}
    return Results(
        found, snippets, snoozed(service, found.items), finding.elsewhere(mailbox, found)
    )


def snoozed(service: Service, mails: Iterable[Summary]) -> dict[str, datetime]:
    """When each comes back, in the owner's zone. One that was moved meanwhile does not."""
    if not (ids := [mail.id for mail in mails if waiting.is_snoozed(mail)]):
        return {}
    with service.ledger.read() as tx:
        return {key: service.local(until) for key, until in snoozes.until(tx, ids).items()}
