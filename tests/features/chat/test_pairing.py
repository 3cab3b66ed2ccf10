"""Who can pair, and that nobody else gets anything."""

import sqlite3
import tarfile
from contextlib import closing

import pytest

from assistant.features.chat import pairing
from assistant.ledger.records import ActionStatus
from assistant.service.reading import inbox
from tests.support import plans
from tests.support.chat import labels, open_phone, phone  # noqa: F401
from tests.support.rig import MAIL, OWNER, refused
from tests.support.telegram import telegram  # noqa: F401

WRONG = "AAAAAAAAAA"


def paired_with(phone):
    found = pairing.paired(phone.rig.service, phone.messenger)
    return found and found.name


def test_a_code_pairs_one_chat_once_and_the_owner_hears_whose(open_phone, telegram):
    phone, other = open_phone(), telegram.person("Eve")
    code = phone.code()
    phone.person.write(code.lower())
    other.write(code)
    phone.sync()
    assert (paired_with(phone), other.received) == ("Olive (@olive)", [])
    assert phone.last["text"].startswith("This chat is paired")
    assert "Olive (@olive)" in inbox.inbox(phone.rig.service).newest_bulletins[0].text
    assert "waiting" in [each["command"] for each in telegram.bot.commands]
    with refused("wrong_status"):
        phone.code()


def test_a_code_expires_and_a_newer_one_voids_it(open_phone, telegram):
    phone = open_phone()
    first, second = phone.code(), phone.code()
    assert "not the code" in phone.write(first)["text"]
    phone.rig.clock.pass_(minutes=10)
    stranger = telegram.person("Eve")
    stranger.write(WRONG)
    assert "expired" in phone.write(second)["text"]
    assert (paired_with(phone), stranger.received) == (None, [])


def test_a_group_cannot_pair_and_uses_up_a_code_that_it_has_seen(open_phone, telegram):
    phone = open_phone()
    code, [in_group] = phone.code(), telegram.group(phone.person)
    in_group.write(f"/start {code}")
    phone.person.write(code)
    phone.sync()
    assert "Only a private chat" in in_group.texts[0]
    assert not paired_with(phone)


def test_wrong_guesses_shut_out_the_guesser_but_not_the_owner(open_phone, telegram):
    phone, other = open_phone(), telegram.person("Eve")
    code = phone.code()
    for guess in [*[WRONG] * 7, code]:
        other.write(guess)
    phone.sync()
    assert (len(other.received), paired_with(phone)) == (5, None)
    phone.write(code)
    assert paired_with(phone)


def test_wrong_guesses_from_many_use_the_code_up(open_phone, telegram):
    phone = open_phone()
    code = phone.code()
    for guesser in telegram.group(*(telegram.person() for _ in range(pairing.MAX_GUESSES))):
        guesser.write(WRONG)
    phone.person.write(code)
    phone.sync()
    assert not paired_with(phone)


def test_any_other_chat_gets_nothing_and_decides_nothing(phone, telegram):
    action = phone.rig.proposal(MAIL)
    card, eve = phone.card(action), telegram.person("Eve")
    rows = phone.rig.rows("chat_updates"), phone.rig.rows("history")
    for other in (eve, *telegram.group(phone.person, eve)):
        for text in ("/start", "/waiting", "/unpair", WRONG, MAIL):
            other.write(text)
        press = other.press(card, "Approve")
        phone.sync()
        assert other.received == []
        assert "not paired" in press.answer["text"]
    assert (phone.rig.rows("chat_updates"), phone.rig.rows("history")) == rows


@pytest.mark.parametrize("in_chat", [True, False])
def test_after_unpairing_nothing_is_sent_or_decided(phone, in_chat):
    action = phone.rig.proposal(MAIL)
    card = phone.card(action)
    if in_chat:
        assert "unpaired" in phone.write("/unpair")["text"]
    else:
        pairing.unpair(phone.rig.service)
    texts = phone.person.texts
    plans.plan(phone.rig, plans.EVENT)
    assert "not paired" in phone.press(card, "Approve")
    assert (phone.person.texts, phone.rig.action(action).status) == (texts, ActionStatus.PENDING)


def test_a_first_pairing_lists_a_backlog_in_one_message(open_phone):
    phone = open_phone()
    plans.plan(phone.rig, *(plans.MAIL | {"subject": f"Number {n}"} for n in range(25)))
    _welcome, listing = phone.pair().person.received
    assert listing["text"].startswith("25 cards need you.")
    assert len(labels(listing)) == 20


def test_another_token_ends_the_pairing_for_good(phone, open_phone, telegram):
    card, old = phone.card(phone.rig.proposal(MAIL)), telegram.token
    phone.session.rest()
    telegram.bots[new := f"{old}-renewed"] = telegram.bot
    for token in (new, old):
        changed = open_phone(phone.person, telegram_token=token)
        assert "not paired" in changed.press(card, "Approve")
        changed.session.rest()


def test_a_backup_holds_no_pairing_and_a_restore_revives_none(phone, tmp_path):
    rig, card = phone.rig, phone.card(phone.rig.proposal(MAIL))
    backup = rig.app.backups.make()
    with tarfile.open(backup) as archive:
        (tmp_path / "saved.db").write_bytes(archive.extractfile("countersign.db").read())
    with closing(sqlite3.connect(tmp_path / "saved.db")) as saved:
        assert saved.execute("SELECT * FROM chat_pairing").fetchall() == []
    pairing.unpair(rig.service)
    rig.app.backups.restore(rig.service, backup, OWNER)
    assert "not paired" in phone.press(card, "Approve")


def test_a_restore_keeps_this_homes_pairing_and_outdates_its_messages(phone):
    rig = phone.rig
    kept = rig.proposal(MAIL)
    old, backup = phone.card(kept), rig.app.backups.make()
    dropped = phone.card(plans.plan(rig, plans.EVENT)[0])
    rig.app.backups.restore(rig.service, backup, OWNER)
    assert "has changed" in phone.press(old, "Approve")
    assert "no longer on record" in phone.person.current(dropped)["text"]
    [new] = phone.cards()
    assert rig.action(kept).doubt.message in new["text"]
