import pytest

from assistant.accounts.mail.quoting import fold

FIRST = "Hi Ann,\n\nCan you come on Friday at three?\n\nThe fee is $75 for the day.\n\nYes\nBob"
OUTLOOK = "From: Bob\nSent: Monday\nSubject: Friday"


def new(*texts):
    return [passage.text.strip() for passage in fold(texts)[-1] if not passage.repeated]


def quote(text):
    return "\n".join(f"> {line}" for line in text.split("\n"))


@pytest.mark.parametrize(
    ("reply", "kept"),
    [
        (f"Fine.\n\nBob wrote:\n{quote(FIRST)}", ["Fine.\n\nBob wrote:"]),
        (f"Fine.\n{OUTLOOK}\n\n{FIRST}", [f"Fine.\n{OUTLOOK}"]),
        ("> Can you come on\n> *Friday* at three?\nNo.\n> The fee is $75\n> for the day.", ["No."]),
        (f"{OUTLOOK}\n" + FIRST.replace("three?", "three?\nYes"), [OUTLOOK, "Yes"]),
        (quote(FIRST.replace("$75", "€75")), ["> The fee is €75 for the day.\n> \n> Yes\n> Bob"]),
        ("> A mail that is not in the mailbox", ["> A mail that is not in the mailbox"]),
        ("Can you come on Friday at three?", ["Can you come on Friday at three?"]),
    ],
)
def test_only_a_quote_that_an_earlier_text_has_is_folded(reply, kept):
    assert new(FIRST, reply) == kept


def test_quotes_within_quotes_and_very_short_mails_are_folded():
    second = f"OK\n\nBob wrote:\n{quote('Lunch?')}"
    assert new("Lunch?", second) == ["OK\n\nBob wrote:"]
    assert new("Lunch?", second, f"Good\n{quote(second)}") == ["Good"]


def test_a_link_is_the_same_in_plain_text_but_not_with_another_target():
    first = "Please pay at [our bank](https://bank.test/pay) today"
    assert new(first, "> Please pay at our bank <https://bank.test/pay> today") == []
    assert new(first, "> Please pay at our bank <https://evil.test/pay> today") != []


@pytest.mark.parametrize(
    "added", ["[picture]", "> [picture: Fee 90]", "> Bob <mailto:eve@example.com>"]
)
def test_a_picture_or_an_address_that_no_earlier_text_has_stays(added):
    assert new(FIRST, f"{quote(FIRST.removesuffix('Bob').strip())}\n{added}") == [added]


def test_pictures_and_addresses_are_the_same_as_plain_text_writes_them():
    first = "[picture: Logo]\nPlease write to ann@x.test or call [us](tel:123)\n[picture]"
    plain = "[image: Logo]\nPlease write to ann@x.test<mailto:ann@x.test> or call us<tel:123>"
    assert new(first, quote(f"{plain}\n[cid:a@b]")) == []
