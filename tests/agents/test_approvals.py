"""The graph, through ChatOpenAI, against a model that does what real ones have been seen to do."""

import re
from pathlib import Path

import pytest

from tests.support import scripts
from tests.support.model_server import call
from tests.support.rig import MAIN_JOB, by_tool, codes
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail

ASK = "Remind bob@example.com about the mockups"


def test_both_cards_wait_and_nothing_happens_before_a_decision(scripted, model, smtp):
    model.script(supervisor=[[TO_CALENDAR, TO_EMAIL]], calendar=[event()], email=[mail()])
    request = scripted.ask(MAIN_JOB)

    assert request.status == "waiting"
    assert [action.status for action in request.actions] == ["pending", "pending"]
    assert by_tool(request)[0].effect.args == {
        "title": "Design review",
        "start_time": "2027-01-12T14:00:00+01:00",
        "end_time": "2027-01-12T15:00:00+01:00",
        "attendees": ["bob@example.com"],
        "all_day": False,
        **dict.fromkeys(["location", "description", "repeat", "calendar"], ""),
        "timezone": "",
        "reminders": [],
        "video_link": "",
    }
    assert (smtp.mails, scripted.events()) == ([], ())


def test_one_is_approved_and_the_other_edited(scripted, model, smtp):
    scripts.main_job(model)
    request = scripted.ask(MAIN_JOB)
    booking, reminder = by_tool(request)

    assert scripted.decide(booking, "approve").status == "done"
    assert scripted.request(request).status == "waiting"
    assert smtp.letters == []
    scripted.decide(reminder, "edit", args={"body": "Bring the printed ones."})

    assert [sent.get_content() for sent in smtp.letters] == ["Bring the printed ones.\n"]
    assert [booked.title for booked in scripted.events()] == ["Design review"]
    assert scripted.request(request).answer == "All handled."
    assert model.last("email").splitlines()[1:-1] == [
        "Sent “Mockups” to bob@example.com. "
        "The person changed body from “Bring them.” to “Bring the printed ones.”."
    ]


def test_an_approved_event_and_a_rejected_mail_leave_only_the_event(scripted, model, smtp):
    scripts.main_job(model)
    request = scripted.ask(MAIN_JOB)
    booking, reminder = by_tool(request)
    scripted.record(booking, "approve")
    scripted.decide(reminder, "reject", message="I will tell him myself")

    assert (len(scripted.events()), smtp.letters) == (1, [])
    assert scripted.request(request).status == "done"
    assert "I will tell him myself" in model.last("email")


def test_the_second_of_two_mails_in_turn_waits_for_its_own_decision(scripted, model, smtp):
    model.script(supervisor=[TO_EMAIL], email=[mail(), mail(to=["ann@example.com"])])
    request = scripted.ask(ASK)
    scripted.decide(request.actions[0], "approve")

    assert [action.status for action in scripted.request(request).actions] == ["done", "pending"]
    assert [sent["To"] for sent in smtp.mails] == ["bob@example.com"]


def test_of_two_mails_at_once_only_the_decided_one_goes(scripted, model, smtp):
    model.script(supervisor=[TO_EMAIL], email=[[mail(), mail(to=["ann@example.com"])]])
    request = scripted.ask(ASK)
    to_ann, to_bob = sorted(request.actions, key=lambda action: action.effect.args["to"])
    scripted.decide(to_ann, "approve")
    assert [sent["To"] for sent in smtp.mails] == ["ann@example.com"]
    assert scripted.action(to_bob).status == "pending"

    model.script(email=["Finished."], supervisor=["Finished."])
    scripted.decide(to_bob, "reject")
    assert (scripted.request(request).status, len(smtp.mails)) == ("done", 1)


@pytest.mark.parametrize(
    "repeat",
    [mail(), mail(to=["carol@example.com"]), mail(to="BOB@example.com", body="Bring  them.\n")],
    ids=["as proposed", "as edited", "spelt differently"],
)
def test_a_repeat_after_an_edit_makes_no_new_card(scripted, model, smtp, repeat):
    model.script(supervisor=[TO_EMAIL, "Sent."], email=[mail(), repeat, "Sent."])
    request = scripted.ask(ASK)
    scripted.decide(request.actions[0], "edit", args={"to": ["carol@example.com"]})

    assert [envelope.rcpt_tos for envelope in smtp.envelopes] == [["carol@example.com"]]
    assert len(scripted.request(request).actions) == 1
    assert "Sent “Mockups” to carol@example.com" in model.last("email")
    assert "made the same call before" in model.last("email")


def test_the_same_mail_twice_in_one_step_is_one_card(scripted, model, smtp):
    model.script(supervisor=[TO_EMAIL, "Sent."], email=[[mail(), mail()], "Sent."])
    scripted.decide(scripted.proposal(ASK), "approve")
    assert len(smtp.mails) == 1


def test_a_reworded_mail_to_the_same_people_names_the_earlier_outcome(scripted, model):
    model.script(supervisor=[TO_EMAIL], email=[mail(), mail(body="Do bring them.")])
    request = scripted.ask(ASK)
    scripted.decide(request.actions[0], "approve")

    [warning] = scripted.request(request).actions[1].effect.warnings
    assert warning.code == "similar"
    assert "It was done" in warning.message


def test_an_invented_address_is_marked_until_a_mail_has_gone_to_it(scripted, model):
    invented = mail(to=["bob@example.com", "ob@example.com"])
    model.script(supervisor=[TO_EMAIL, "Sent.", TO_EMAIL], email=[invented, "Sent.", invented])
    action = scripted.proposal("请发邮件给bob@example.com。")
    [warning] = action.effect.warnings
    assert warning.message.startswith("ob@example.com has never been seen before")

    scripted.decide(action, "approve")
    assert codes(scripted.proposal("Send that again")) == []


def test_the_supervisor_gets_the_record_whatever_the_specialist_claims(scripted, model):
    model.script(supervisor=[TO_EMAIL, "Finished."], email=[mail(), "I sent it!"])
    scripted.decide(scripted.proposal(ASK), "reject")
    assert model.last("supervisor").startswith("<facts>\nRejected, so not done: Mail “Mockups”")


def test_a_claim_with_no_action_behind_it_is_contradicted(scripted, model):
    model.script(supervisor=[TO_EMAIL, "Finished."], email=["I sent it!"])
    scripted.ask(ASK)
    assert model.last("supervisor").startswith("<facts>\nNo action was taken.\n")
    assert model.last("supervisor").endswith("</facts>\n\nI sent it!")


def test_a_question_waits_for_the_answer_and_passes_it_on(scripted, model):
    question = call("ask_user", question="Which Bob?")
    model.script(supervisor=[TO_EMAIL], email=[question, mail(to=["bob@example.net"])])
    request = scripted.ask("Remind Bob")
    answered = scripted.decide(request.actions[0], "respond", message="bob@example.net")

    assert answered.status == "answered"
    assert model.last("email") == "bob@example.net"
    assert codes(scripted.request(request).actions[1]) == []


@pytest.mark.parametrize(
    ("bad", "told"),
    [
        (event(start_time="30 February at 2pm"), "start_time: "),
        (event(start_time="2027-03-28T02:30"), "start_time: "),
        (event(end_time="2027-01-12T13:00"), "end_time: "),
        (event(attendees=["Bob"]), "“Bob” is not in the address book"),
        (event(title="One\nTwo"), "one line"),
        (event(colour="red"), "colour: There is no such field"),
        (call("list_events", start="someday", end="today"), "someday"),
        (
            call("list_events", start="today", end="today", location="Office"),
            "location: There is no such field. Use: start, end, query, calendar.",
        ),
        (
            {**event(), "function": {"name": "list_events", "arguments": "{'query': 'Ann'}"}},
            "not_valid_json",
        ),
        (call("delete_everything"), "not a valid tool"),
        (
            {**event(), "function": {"name": "create_calendar_event", "arguments": "{oops"}},
            "title: This is required",
        ),
    ],
)
def test_a_bad_call_goes_back_to_the_model_and_makes_no_card(scripted, model, bad, told):
    model.script(supervisor=[TO_CALENDAR, "Sorry."], calendar=[bad, "Sorry."])
    request = scripted.ask("Book it")
    assert (request.status, request.actions) == ("done", ())
    assert told in model.last("calendar")


def test_a_call_without_an_id_still_makes_its_card(scripted, model):
    model.script(supervisor=[TO_EMAIL], email=[{**mail(), "id": None}])
    assert scripted.proposal(ASK).status == "pending"


def test_the_model_is_offered_the_documented_tools(scripted, model):
    model.script(supervisor=[[TO_CALENDAR, TO_EMAIL], "."], calendar=["."], email=["."])
    scripted.ask("Hello")
    manual = "".join(path.read_text() for path in (Path(__file__).parents[2] / "docs").glob("*.md"))
    offered = {}
    for agent, [request, *_] in model.received.items():
        for tool in (each["function"] for each in request["tools"]):
            offered.setdefault(agent, set()).add(tool["name"])
            described = " ".join(line for line in manual.split("\n") if f"`{tool['name']}" in line)
            assert set(tool["parameters"]["properties"]) <= {
                "final",
                *re.findall(r"\w+", described),
            }
    both = {"answer_invitation", "apply_calendar_mail", "find_contact", "ask_user", "decline_task"}
    assert offered == {
        "supervisor": {"schedule_event", "manage_email", "remember", "schedule_routine"}
        | {"take_back", "list_undoable"},
        "calendar": {"get_available_time_slots", "list_events", "arrange_meeting", *both}
        | {f"{verb}_calendar_event" for verb in ("create", "update", "cancel")},
        "email": {f"{verb}_email" for verb in ("search", "read", "send", "reply_to", "forward")}
        | {"read_thread", "read_attachment", "send_draft", "save_contact"}
        | {"file_email", "mark_email", "unsubscribe", "follow_up", *both},
    }
