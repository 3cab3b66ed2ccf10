"""The owner, a delegate and a Telegram button decide on one card at the same moment."""

import threading
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import pytest

from assistant.service.decisions import decide
from assistant.service.delegates import managing
from assistant.service.delegates.managing import NewDelegate
from tests.support.chat import open_phone, phone  # noqa: F401
from tests.support.rig import MAIL, OWNER, TOKEN
from tests.support.rules_and_tokens import client_for
from tests.support.showcase import app_of
from tests.support.telegram import telegram  # noqa: F401

pytestmark = pytest.mark.slow

STATUS = {"approve": "approved", "reject": "rejected"}


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    on_postgres = request.param == "postgresql"
    return request.getfixturevalue("postgres").migrated_database() if on_postgres else {}


def test_exactly_one_wins_and_the_others_are_told(phone, smtp, monkeypatch):
    rig, app = phone.rig, app_of(phone.rig)
    _, pats_token = managing.add(rig.service, NewDelegate("Pat", ["mail"]), OWNER)
    all_have_read, checked = threading.Barrier(3, timeout=60), decide.checked

    def checked_together(*arguments):
        """Each has found the card waiting before any of them writes."""
        card = checked(*arguments)
        all_have_read.wait()
        return card

    def through_api(token, action, choice):
        body = {"type": choice, "revision": action.revision}
        answer = client_for(app, token).post(f"/api/v1/actions/{action.id}/decision", json=body)
        assert answer.status_code in (200, 409)
        return answer.status_code == 200

    def through_telegram(message, choice):
        press = phone.person.press(message, choice.capitalize())
        phone.hear()
        won = press.answer["text"] == f"{STATUS[choice].capitalize()}."
        assert won or "changed" in press.answer["text"]
        return won

    monkeypatch.setattr(decide, "checked", checked_together)
    racers, approvals = [("owner", "api"), ("Pat", "api"), ("owner", "telegram")], 0
    for choices in product(STATUS, repeat=3):
        rig.clock.pass_(minutes=1)  # or the cards would be a burst, which comes as a list
        action = rig.proposal(MAIL)
        message = phone.card(action)
        with ThreadPoolExecutor(3) as pool:
            runs = [
                pool.submit(through_api, TOKEN, action, choices[0]),
                pool.submit(through_api, pats_token, action, choices[1]),
                pool.submit(through_telegram, message, choices[2]),
            ]
        [winner] = [place for place, run in enumerate(runs) if run.result()]
        phone.work()

        events = {f"action.{status}" for status in STATUS.values()}
        [line] = [it for it in rig.history() if it.action_id == action.id and it.event in events]
        assert line.event == f"action.{STATUS[choices[winner]]}"
        assert (line.by.name, line.by.via) == racers[winner]
        approvals += choices[winner] == "approve"
        assert len(smtp.envelopes) == approvals
        assert phone.cards() == []
