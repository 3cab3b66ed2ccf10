"""A search for a person finds the mail that has only their address."""

import re

import pytest

from assistant.accounts.connecting import AccountError
from assistant.accounts.mail import Query
from assistant.accounts.mail.finding import Search
from assistant.service.reading import mail_search
from tests.support.inbox import desk, dovecot, local_desk  # noqa: F401
from tests.support.vcards import card


@pytest.fixture(autouse=True)
def _address_book(tmp_path):
    (tmp_path / "home/contacts").mkdir(parents=True)
    victor = card("Victor Hale", "vh@example.com", "office@hale.example", "TITLE:Lawyer")
    (tmp_path / "home/contacts/victor.vcf").write_text(victor)


def subjects(desk, words):
    found = mail_search.search(desk.rig.service, Search(Query(words)), 0, 20).found
    assert found.total == len(found.items)
    return sorted(mail.subject for mail in found.items)


def test_a_contact_is_found_by_name_or_title_under_each_address_and_no_longer_one(desk):
    desk.deliver(From="vh@example.com", Subject="Bare")
    desk.deliver(From="Hale LLP <office@hale.example>", Subject="Office")
    desk.deliver(From="Victor Hale <victor@home.example>", Subject="Named")
    desk.deliver(From="ovh@example.com", Subject="Other")
    assert subjects(desk, "from:victor") == ["Bare", "Named", "Office"]
    told = desk.result("search_email", sender="our lawyer")
    assert sorted(re.findall("“(.*)”", told)) == ["Bare", "Office"]


def test_mail_to_a_bare_address_is_found_by_the_name_in_past_mail(desk):
    desk.deliver(From="Zoë O'Brien <zob@example.com>", Subject="Question")
    desk.deliver(From="me@example.org", To="zob@example.com", Subject="Answer")
    desk.deliver(From="bob@example.com", To="zob@example.com", Subject="Remark")
    assert subjects(desk, 'from:me to:"Zoe O\'Brien"') == ["Answer"]


def test_mail_is_searched_while_the_address_book_is_away(local_desk, monkeypatch):
    def away():
        raise AccountError("The address book is away.")

    local_desk.deliver(From="Victor Hale <victor@home.example>", Subject="Named")
    monkeypatch.setattr(local_desk.rig.service.accounts.contacts, "read", away)
    assert subjects(local_desk, "from:victor") == ["Named"]
