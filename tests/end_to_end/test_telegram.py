"""The chat with real workers, against the stand-in for Telegram."""

import json
import math

import pytest

from tests.support.chat import labels
from tests.support.rig import EVENT, MAIL
from tests.support.telegram import telegram  # noqa: F401
from tests.support.waiting import wait_for


@pytest.mark.slow
def test_a_phone_asks_and_approves_and_a_hanging_telegram_holds_up_nothing(
    installation, telegram, smtp
):
    olive = telegram.person("Olive")

    def card(words):
        def found():
            cards = [each for each in olive.received if "Approve" in labels(each)]
            return [each for each in cards if words in each["text"].lower()]

        return wait_for(found, "the card")[0]

    installation.configure(telegram_api_url=telegram.url)
    first = installation.start("serve")
    assert installation.run("telegram", "connect", typed=f"{telegram.token}\n").returncode == 0
    made = json.loads(installation.run("telegram", "pair", "--yes", "--json").stdout)
    olive.write(f"/start {made['code']}")
    olive.write(MAIL)
    olive.press(card("hello"), "Approve")
    telegram.deliver_again(2)
    wait_for(lambda: any("Done: 1 mail." in each for each in olive.texts), "the answer")

    def hangs():
        """Sending hangs at the new card, or already at a last update of the earlier one."""
        calls = (*telegram.called("sendMessage"), *telegram.called("editMessageText"))
        return any(each.status is None for each in calls)

    hanging = telegram.hang(times=math.inf)
    event = installation.proposal(EVENT)
    wait_for(hangs, "a call that hangs")
    installation.decide(event, "approve")
    installation.until_action(event, "done")
    installation.proposal("Schedule a lunch tomorrow at 12pm")
    first.terminate()
    assert first.wait() == 0

    hanging.end()
    second = installation.start("worker")
    olive.press(card("lunch"), "Reject")
    wait_for(lambda: any("rejected by you\n" in each for each in olive.texts), "the rejection")
    assert len(smtp.letters) == 1
    assert telegram.token.partition(":")[2] not in first.output() + second.output()
