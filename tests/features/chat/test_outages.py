"""Updates that come twice, workers that die, and a Telegram that fails."""

import logging
import math
import threading

import pytest

from assistant.features.chat import conversation, pairing
from assistant.features.chat import telegram as client
from assistant.ledger.records import ActionStatus
from assistant.service.reading import inbox
from tests.support import plans
from tests.support.chat import labels, open_phone, phone  # noqa: F401
from tests.support.rig import EVENT, MAIL, Killed
from tests.support.telegram import telegram  # noqa: F401
from tests.support.waiting import wait_for


def bulletins(phone):
    return [each.text for each in inbox.inbox(phone.rig.service).newest_bulletins]


def test_an_update_that_is_delivered_twice_acts_once(phone, telegram):
    for text in (MAIL, "/help"):
        phone.write(text)
        texts = phone.person.texts
        telegram.deliver_again()
        phone.sync()
        assert phone.person.texts == texts
    assert phone.rig.rows("requests") == 1


@pytest.mark.parametrize("written", [False, True])
def test_a_crash_neither_loses_a_message_nor_asks_it_twice(phone, open_phone, monkeypatch, written):
    submit = conversation.submit

    def dying(*arguments):
        if written:
            submit(*arguments)
        raise Killed

    phone.person.write(MAIL)
    with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
        patch.setattr(conversation, "submit", dying)
        phone.hear()
    phone.rig.clock.pass_(seconds=11)
    successor = open_phone(phone.person)
    successor.hear()
    successor.work()
    assert (phone.rig.rows("requests"), phone.cards()) == (1, [phone.last])


def test_ids_may_begin_anew_after_a_quiet_week(phone, telegram):
    for first in (telegram.bot.history[0]["update_id"], 1000):
        phone.sync()
        phone.rig.clock.pass_(days=7)
        telegram.bot.restart_ids(first)
        before = len(phone.person.received)
        phone.write("/waiting")
        assert len(phone.person.received) == before + 1


def test_one_worker_has_the_chat_and_one_that_was_replaced_does_nothing(
    phone, open_phone, telegram
):
    second, calls = open_phone(phone.person), len(telegram.calls)
    action = phone.rig.proposal(MAIL)
    second.sync()
    assert len(telegram.calls) == calls

    phone.rig.clock.pass_(seconds=11)
    second.hear()
    calls = len(telegram.calls)
    phone.session.send()
    phone.sync()
    assert len(telegram.calls) == calls
    assert second.press(second.card(action), "Approve") == "Approved."


def test_a_long_poll_holds_up_neither_sending_nor_the_next_worker(phone, open_phone, telegram):
    polling = threading.Thread(target=phone.session.listen, daemon=True)
    polling.start()
    wait_for(lambda: telegram.bot.is_polled)
    action = phone.rig.proposal(MAIL)
    phone.session.send()
    assert telegram.bot.is_polled
    [card] = phone.cards()

    phone.session.rest()
    press = phone.person.press(card, "Approve")
    polling.join()
    assert phone.rig.action(action).status is ActionStatus.PENDING
    open_phone(phone.person).hear()
    assert press.answer["text"] == "Approved."


def test_a_pause_that_telegram_asks_for_is_kept(phone, telegram):
    telegram.throttle("sendMessage", retry_after=90)
    phone.rig.proposal(MAIL)
    for seconds, cards in [(0, 0), (89, 0), (1, 1)]:
        phone.rig.clock.pass_(seconds=seconds)
        phone.sync()
        assert len(phone.cards()) == cards


@pytest.mark.parametrize(
    ("status", "advice"), [(401, "@BotFather"), (409, "Another program"), (500, ""), (502, "")]
)
def test_an_outage_loses_nothing_and_floods_nothing(phone, telegram, caplog, status, advice):
    caplog.set_level(logging.DEBUG)
    decided = plans.plan(phone.rig, plans.MAIL)[0]
    card = phone.card(decided)
    trouble, before = telegram.fail(times=math.inf, status=status), len(telegram.calls)
    phone.rig.decide(decided, "approve")
    phone.person.write(EVENT)
    phone.rig.proposal(MAIL)
    for _ in range(20):
        phone.rig.clock.pass_(seconds=1)
        phone.sync()
    assert len(telegram.calls) - before <= 10
    warned = [each for each in caplog.records if each.levelno >= logging.WARNING]
    assert [each.msg for each in warned] == ["chat.failed"] * 2
    assert telegram.token.partition(":")[2] not in str([vars(each) for each in caplog.records])
    assert (advice in bulletins(phone)[0]) if advice else len(bulletins(phone)) == 1

    trouble.end()
    phone.rig.clock.pass_(seconds=60)
    phone.hear()
    phone.work()
    assert "\nDone.\n" in phone.person.current(card)["text"]
    assert (len(phone.cards()), len(bulletins(phone))) == (2, 1)


def test_a_blocked_bot_says_so_on_the_page_and_catches_up(phone):
    phone.person.block()
    phone.rig.proposal(MAIL)
    for _ in range(3):
        phone.sync()
        phone.rig.clock.pass_(seconds=5)
    assert "The bot is blocked" in bulletins(phone)[0]
    phone.person.block(False)
    phone.sync()
    assert len(phone.cards()) == 1


def test_unpairing_ends_the_notice_that_the_chat_does_not_work(phone):
    before = bulletins(phone)
    phone.person.block()
    phone.rig.proposal(MAIL)
    for _ in range(3):
        phone.sync()
        phone.rig.clock.pass_(seconds=5)
    assert bulletins(phone) != before
    pairing.unpair(phone.rig.service)
    assert bulletins(phone) == before


def test_a_call_that_hangs_is_given_up_and_made_again(phone, telegram, monkeypatch):
    phone.rig.proposal(MAIL)
    telegram.hang("sendMessage")
    with monkeypatch.context() as patch:
        patch.setattr(client, "DEADLINE_SECONDS", 0.2)
        phone.session.send()
    phone.rig.clock.pass_(seconds=1)
    phone.sync()
    assert len(phone.cards()) == 1


def test_a_card_that_arrives_twice_is_decided_once_and_both_are_closed(phone, telegram, smtp):
    telegram.lose_reply("sendMessage")
    phone.rig.proposal(MAIL)
    phone.sync()
    phone.rig.clock.pass_(seconds=1)
    phone.sync()
    stray, known = phone.cards()
    assert phone.press(stray, "Approve") == "Approved."
    assert "has moved on" in phone.press(known, "Approve")
    phone.work()
    assert (len(smtp.letters), phone.cards()) == (1, [])


def test_a_card_that_is_pressed_though_its_sending_seemed_to_fail_is_kept_up(phone, telegram):
    telegram.lose_reply("sendMessage")
    phone.rig.proposal(MAIL)
    phone.sync()
    phone.press(phone.last, "Approve")
    phone.rig.clock.pass_(seconds=1)
    phone.work()
    assert "\nDone.\n" in phone.last["text"]


def test_a_deleted_message_holds_up_no_other(phone):
    first, second = plans.plan(phone.rig, plans.MAIL, plans.MAIL | {"subject": "Other"})
    phone.person.delete(phone.card(first))
    for action in (first, second):
        phone.rig.record(phone.rig.action(action), "reject")
    assert labels(phone.card(second)) == []


def test_a_press_that_is_too_old_to_answer_is_explained_in_a_message(phone):
    action = phone.rig.proposal(MAIL)
    phone.person.press(phone.card(action), "Approve").expired = True
    phone.rig.record(action, "reject")
    phone.sync()
    assert "this card has moved on: Rejected." in phone.last["text"]


def test_an_update_that_crashes_its_handler_holds_up_no_other(phone, monkeypatch):
    monkeypatch.setattr(conversation, "submit", None)
    phone.person.write(MAIL)
    phone.write("/waiting")
    assert "unexpected error" in phone.person.texts[-2]
    assert phone.last["text"] == "No card needs you."
