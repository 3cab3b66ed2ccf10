"""What the agents are sent. Whether a model makes good use of it is not measured here."""

from datetime import UTC, datetime

import pytest

from assistant.service.submit import submit
from tests.support.rig import OWNER, codes
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail


def test_a_specialist_gets_the_time_the_zone_and_what_was_booked_before(scripted, model, clock):
    model.script(supervisor=[TO_CALENDAR, "Booked."], calendar=[event(), "Booked."])
    first = scripted.ask("Book the review with bob@example.com")
    scripted.decide(first.actions[0], "edit", args={"start_time": "2027-01-12T14:30"})
    clock.pass_(days=1)

    model.script(supervisor=[TO_CALENDAR, "."], calendar=["."])
    scripted.ask("Another on Friday, same time as yesterday", first.thread_id)

    system, task = model.received["calendar"][-1]["messages"]
    assert "Current time: 2027-01-07T10:00:00+01:00 (Thursday 7 January 2027" in system["content"]
    assert "Time zone: Europe/Berlin" in system["content"]
    assert "Person (Wednesday 6 January 2027, 10:00): Book the review" in task["content"]
    assert "Tuesday 12 January 2027, 14:30–15:00" in task["content"]
    assert task["content"].endswith("Another on Friday, same time as yesterday")


def test_another_thread_is_not_shown(scripted, model):
    model.script(supervisor=["Noted.", "Hello."])
    scripted.ask("A secret")
    scripted.ask("Hello")
    assert [m["content"] for m in model.received["supervisor"][-1]["messages"][1:]] == ["Hello"]


def test_after_a_new_message_on_a_paused_thread_no_call_is_left_open(scripted, model):
    model.script(supervisor=[TO_EMAIL, "Fine."], email=[mail()])
    first = scripted.ask("Remind bob@example.com")
    assert scripted.ask("Never mind", first.thread_id).answer == "Fine."

    messages = model.received["supervisor"][-1]["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "user"]
    assert "tool_calls" not in messages[2]
    assert "Withdrawn, so not done" in messages[2]["content"]


def test_tomorrow_counts_from_the_request_however_late_it_runs(open_rig, model, clock):
    rig = open_rig(timezone="America/Los_Angeles", model="m", openai_base_url=model.url)
    clock.now = datetime(2027, 1, 5, 2, 0, tzinfo=UTC)  # 18:00 on 4 January there
    model.script(
        supervisor=[TO_CALENDAR, "."],
        calendar=[event(start_time="tomorrow at 2pm", attendees=[]), "."],
    )
    request = submit(rig.service, "Book it for tomorrow", OWNER)
    clock.pass_(hours=7)
    rig.work()
    [action] = rig.request(request).actions
    assert codes(action) == []

    clock.pass_(days=2)
    assert codes(rig.action(action)) == ["past"]
    assert codes(rig.decide(action, "approve")) == ["past"]
    assert [each.start.isoformat() for each in rig.events()] == ["2027-01-05T14:00:00-08:00"]


@pytest.mark.parametrize(
    ("phrase", "start"),
    [("明天下午2点", "2027-01-07T14:00:00+08:00"), ("下周一上午10点", "2027-01-11T10:00:00+08:00")],
)
def test_a_chinese_phrase_reaches_the_card_as_an_absolute_time(open_rig, model, phrase, start):
    rig = open_rig(timezone="Asia/Shanghai", model="m", openai_base_url=model.url)
    model.script(supervisor=[TO_CALENDAR], calendar=[event(start_time=phrase)])
    assert rig.proposal(f"{phrase}开会").effect.args["start_time"] == start
