"""Searching mail as a person means it: with the operators that they type, in their own days."""

from dataclasses import replace

from assistant.accounts.mail import Found, Query
from assistant.accounts.mail.searching import read_operators
from assistant.errors import Invalid
from assistant.service import Service


def search(service: Service, typed: Query, offset: int, limit: int) -> Found:
    owner = service.accounts.owner
    try:
        query = read_operators(replace(typed, zone=owner.zone), service.now(), owner.email)
    except ValueError as error:
        raise Invalid({"q": str(error)}) from None
    return service.accounts.mailbox.search(query, offset, limit)
