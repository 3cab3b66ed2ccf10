"""A page of mail for a person or a program: the rows, and what stands beside them."""

from collections.abc import Mapping
from dataclasses import dataclass

from assistant.accounts.mail import Folder, finding
from assistant.accounts.mail.finding import Findings, Search
from assistant.errors import checking
from assistant.service import Service


@dataclass(frozen=True)
class Results:
    found: Findings
    snippets: Mapping[str, str]  # by id
    elsewhere: Mapping[Folder, int]  # how many more match in folders that were left out


def search(service: Service, typed: Search, offset: int, limit: int) -> Results:
    mailbox, owner = service.accounts.mailbox, service.accounts.owner
    with checking("q"):
        found = finding.find(mailbox, owner, typed, service.now(), offset, limit)
    snippets = mailbox.snippets([mail.id for mail in found.items]) if found.items else {}
    return Results(found, snippets, finding.elsewhere(mailbox, found))
