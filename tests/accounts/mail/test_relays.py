import pytest

from assistant.accounts.contacts import Person
from assistant.accounts.mail.headings import read_heading
from tests.support.mailboxes import letter

ANA = "ana@corp.example"
STAFF = {"list_id": "<staff.example.com>", "list_post": "<mailto:staff@example.com>"}
VIA = STAFF | {"sender": "Ana Ruiz via Staff <staff@example.com>"}


def named(heading, words):
    return [person.address for person in heading.correspondents if person.matches(words)]


@pytest.mark.parametrize(
    ("headers", "claimed"),
    [
        (VIA, ""),
        (VIA | {"reply_to": f"Ana Ruiz <{ANA}>"}, ANA),
        (VIA | {"reply_to": "staff@example.com", "cc": f"bo@example.com, Ana Ruiz <{ANA}>"}, ANA),
        (VIA | {"reply_to": "Bo Lee <bo@example.com>", "cc": "cy@example.com"}, ""),
        (VIA | {"x_mailfrom": ANA}, ANA),
        ({"sender": "\"'Ana Ruiz' via Staff\" <staff@example.com>", "x_original_sender": ANA}, ANA),
        (STAFF | {"sender": "Ana Ruiz <staff@example.com>"}, ""),
        ({"sender": "Ana Ruiz <ana=40corp.example@dmarc.example>", "x_original_from": ANA}, ANA),
        ({"sender": '"Ana Ruiz via lists.example" <ana.ruiz=corp.example@lists.example>'}, ""),
        ({"sender": "Staff on behalf of Ana Ruiz <staff@example.com>"}, ""),
        ({"sender": '"Ana Ruiz (via Google Docs)" <docs@example.com>', "reply_to": ANA}, ANA),
        ({"sender": "Ana Ruiz <noreply@example.com>"}, ""),
        ({"sender": "Ana Ruiz <ana.ruiz@users.noreply.example.com>"}, ""),
        (
            {"sender": "Ana Ruiz <notifications@example.com>", "reply_to": "reply+a1@example.com"},
            "",
        ),
        ({"sender": "Ana Ruiz <m-8f3a@reply.example.com>"}, ""),
        ({"sender": "Ana Ruiz <desk+id7f3a9c0b1d2e4f5a6b7c8d@example.com>"}, ""),
        ({"sender": "Ana Ruiz <jira@example.com>", "auto_submitted": "auto-generated"}, ""),
        ({"sender": "Ana Ruiz <news@example.com>", "list_unsubscribe": "<https://x.example>"}, ""),
        ({"sender": "Ana Ruiz <forms@example.com>", "reply_to": ANA}, ANA),
    ],
)
def test_a_list_or_a_program_does_not_answer_to_the_name_that_it_writes_under(headers, claimed):
    heading = read_heading(letter(**headers))
    assert heading.on_behalf_of == Person(claimed, "Ana Ruiz")
    assert heading.sender.address not in named(heading, "Ana")


@pytest.mark.parametrize(
    "headers",
    [
        {},
        STAFF | {"list_unsubscribe": "<https://x.example>", "reply_to": "staff@example.com"},
        {"list_unsubscribe": "<https://x.example>", "x_beenthere": "staff@example.com"},
        {"auto_submitted": "auto-replied"},
        {"reply_to": "Her assistant <desk@corp.example>"},
        {"sender": "Ana Via Ruiz <ar@corp.example>"},
        {"sender": "Ana Ruiz <ar+receipts@corp.example>"},
        {"sender": f"Ana Ruiz <{ANA}>", "auto_submitted": "auto-generated"},
        {"sender": f"Ana Ruiz <{ANA}>", "reply_to": "Ana Ruiz <ruiz@home.example>"},
    ],
)
def test_a_persons_own_address_keeps_their_name(headers):
    heading = read_heading(letter(**{"sender": "Ana Ruiz <ar@corp.example>"} | headers))
    assert heading.on_behalf_of is None
    assert named(heading, "Ana Ruiz") == [heading.sender.address]


def test_an_answer_to_a_list_or_a_program_does_not_give_it_the_name_either():
    to = "Ana Ruiz via Staff <staff@example.com>, Ana Ruiz <reply+a1@example.com>"
    heading = read_heading(letter(to=to))
    assert (named(heading, "Ana Ruiz"), named(heading, "Staff")) == ([], ["staff@example.com"])


def test_a_claimed_address_is_not_one_that_past_mail_vouches_for():
    heading = read_heading(letter(**VIA, x_original_from=f"Ana Ruiz <{ANA}>", reply_to=ANA))
    assert named(heading, ANA) == []


@pytest.mark.parametrize(
    ("headers", "lists"),
    [
        (STAFF, ("staff@example.com",)),
        ({"sender": "Ana Ruiz via Staff <Staff@example.com>"}, ("staff@example.com",)),
        ({"sender": "Ana Ruiz via Staff <ana=corp.example@example.com>"}, ()),
        ({"sender": "Ana Ruiz <noreply@example.com>", "list_post": "NO"}, ()),
    ],
)
def test_the_addresses_that_reach_a_whole_list_are_known(headers, lists):
    assert read_heading(letter(**headers)).lists == lists
