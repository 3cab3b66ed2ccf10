"""A model proposes a mail's time. The clock says Wednesday 6 January, 10:00."""

import pytest
from lxml import html

from assistant.service.decisions import decide
from tests.support.inbox import local_desk  # noqa: F401
from tests.support.rig import OWNER, TOKEN, codes
from tests.support.scripts import TO_EMAIL, mail
from tests.support.showcase import app_of
from tests.support.visitor import Visitor

NEW = {"to": ["bob@example.com"], "subject": "Hi", "body": "Hello"}


def local(rig, action):
    return f"{rig.service.local(action.send_at):%a %H:%M}"


def card(owner, action):
    page = html.fromstring(owner.get(f"/threads/{action.thread_id}").text)
    return page.get_element_by_id(action.id).text_content()


def test_a_reply_for_tomorrow_at_8_is_a_card_now_and_goes_then(local_desk, smtp):
    rig, asked = local_desk.rig, local_desk.deliver()
    reply = local_desk.propose(
        "reply_to_email", message_id=asked, body="Yes.", send_at="tomorrow at 8"
    )
    assert (local(rig, reply), "send_at" in reply.effect.args) == ("Thu 08:00", False)
    assert local_desk.finish(reply).later
    assert "Thursday 7 January 2027, 08:00" in local_desk.model.last("email")
    rig.clock.pass_(hours=21, minutes=59)
    rig.work()
    assert smtp.mails == []
    rig.clock.pass_(minutes=1)
    rig.work()
    assert [each["Subject"] for each in smtp.mails] == ["Re: Budget"]


@pytest.mark.parametrize(("hour", "meant"), [(6, "18:00"), (9, "09:00"), (3, "15:00")])
def test_a_bare_hour_is_the_one_nearest_to_work(local_desk, hour, meant):
    action = local_desk.propose("send_email", **NEW, send_at=f"Friday at {hour}")
    assert local(local_desk.rig, action) == f"Fri {meant}"


def test_an_hour_that_could_be_either_is_a_question(local_desk):
    assert local_desk.propose("send_email", **NEW, send_at="tomorrow at 7").tool == "ask_user"


@pytest.mark.parametrize("blank", [None, "", "now"])
def test_no_time_is_at_once(local_desk, blank):
    assert local_desk.propose("send_email", **NEW, send_at=blank).send_at is None


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        ({"send_at": "2027-01-05 09:00"}, "has passed"),
        ({"send_at": "Friday"}, "no time of day"),
        ({"send_at": 8}, "as text"),
        ({"send_at": "Friday at 9am", "draft": True}, "A draft is not sent"),
    ],
)
def test_a_time_that_will_not_do_makes_no_card(local_desk, args, cause):
    assert cause in local_desk.result("send_email", **NEW, **args)


def test_the_same_mail_is_one_card_for_each_time(scripted, model):
    times = ["Thursday at 9am", "Friday at 9am", "2027-01-08 09:00"]
    model.script(supervisor=[TO_EMAIL], email=[[mail(send_at=each) for each in times]])
    actions = scripted.ask("Remind bob@example.com twice").actions
    assert sorted(local(scripted, each) for each in actions) == ["Fri 09:00", "Thu 09:00"]
    assert [codes(each) for each in actions] == [[], ["similar"]]


@pytest.mark.parametrize(("first", "second"), [(None, "Friday at 9am"), ("Friday at 9am", None)])
def test_a_note_can_ask_for_another_time_alone(scripted, model, first, second):
    model.script(supervisor=[TO_EMAIL], email=[mail(send_at=first), mail(send_at=second)])
    action = scripted.proposal("Remind bob@example.com")
    scripted.decide(action, "reject", message="Not then")
    _, again = scripted.request_of(action).actions
    assert (again.status, bool(again.send_at)) == ("pending", bool(second))


def test_a_newer_message_replaces_a_card_whose_time_only_the_model_chose(scripted, model):
    model.script(supervisor=[TO_EMAIL, "Fine."], email=[mail(send_at="Friday at 9am")])
    action = scripted.proposal("Remind bob@example.com on Friday")
    scripted.ask("Never mind", action.thread_id)
    assert scripted.action(action).status == "withdrawn"


def test_changes_can_be_asked_for_until_the_agent_has_been_told_of_the_mail(scripted, model):
    owner = Visitor(app_of(scripted))
    owner.post("/sign-in", token=TOKEN)
    model.script(supervisor=[TO_EMAIL], email=[mail(send_at="Friday at 9am"), mail(subject="Two")])
    action = scripted.proposal("Remind bob@example.com on Friday")
    edited = scripted.record(action, "save", args={"subject": "New"})
    assert "Ask for changes" in card(owner, action)

    later = scripted.decide(edited, "approve")
    decide.undo(scripted.service, action.id, later.revision, OWNER)
    assert scripted.request_of(action).status == "waiting"
    assert "Ask for changes" not in card(owner, action)
