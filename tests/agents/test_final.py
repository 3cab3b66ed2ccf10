"""`final` saves a specialist's closing call, but only when there is nothing left to react to."""

import pytest

from assistant.service.requests.outcome import outcome, own_words
from tests.support.inbox import deliver, received
from tests.support.model_server import Stream, call, delta
from tests.support.rig import MAIN_JOB, by_tool
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.teams import agent, open_team  # noqa: F401

ASK = "Remind bob@example.com"
FIND = call("find_contact", name="Bob")


def test_the_main_job_has_no_closing_calls_even_after_a_restart(open_team, model, smtp):
    model.script(supervisor=[[TO_CALENDAR, TO_EMAIL], "Both are done."])
    model.script(calendar=[event(final=True)], email=[mail(final=True)])
    request = open_team(agent("other")).ask(MAIN_JOB)
    rig = open_team()
    for action in by_tool(request):
        assert "final" not in {*action.effect.args, *action.proposed_args}
        rig.decide(action, "approve")

    request = rig.request(request)
    assert (request.answer, request.model_calls, len(smtp.letters)) == ("Both are done.", 4, 1)
    assert model.last("supervisor").startswith("<facts>\nSent “Mockups” to bob@example.com.\n")


@pytest.mark.parametrize(
    ("decision", "details"),
    [
        ("reject", {}),
        ("edit", {"args": {"body": "Other words"}}),
        ("approve", {"send_at": "tomorrow at 9am"}),
    ],
)
def test_whatever_is_not_done_as_proposed_gives_the_specialist_its_turn(
    scripted, model, decision, details
):
    model.script(supervisor=[TO_EMAIL, "Fine."], email=[mail(final=True), "I saw that."])
    scripted.decide(scripted.proposal(ASK), decision, **details)
    assert model.last("supervisor").endswith("I saw that.")


def test_so_does_a_failure(scripted, model, smtp):
    smtp.refuse["bob@example.com"] = "550 No such user"
    model.script(supervisor=[TO_EMAIL, "Fine."], email=[mail(final=True), "It bounced."])
    assert scripted.decide(scripted.proposal(ASK), "approve").status == "failed"
    assert model.last("supervisor").endswith("It bounced.")


@pytest.mark.parametrize("beside", [mail(to=["nobody"]), call("search_email")], ids=str)
def test_so_does_a_refused_call_or_a_lookup_in_the_same_step(scripted, model, beside):
    model.script(supervisor=[TO_EMAIL, "Fine."], email=[[mail(final=True), beside], "I saw that."])
    scripted.decide(scripted.proposal(ASK), "approve")
    assert "I saw that." in model.last("supervisor")


@pytest.mark.parametrize("final", [False, None, "no"])
def test_without_it_a_second_action_can_follow(scripted, model, final):
    model.script(supervisor=[TO_EMAIL], email=[mail(final=final), mail(to=["ann@example.com"])])
    action = scripted.decide(scripted.proposal(ASK), "approve")
    assert [each.status for each in scripted.request_of(action).actions] == ["done", "pending"]


@pytest.mark.parametrize("keys", ["", 'handoffs = ["schedule_event"]'])
def test_the_lead_learns_what_was_read_and_can_hand_over_what_is_left(open_team, model, keys):
    scripted = open_team(f"[agents.manage_email]\n{keys}")
    message_id = deliver(scripted, received("Could we do Friday at 15:00?"))
    reply = call("reply_to_email", message_id=message_id, body="Yes.", final=True)
    model.script(email=[call("read_email", message_id=message_id), FIND, reply], calendar=[event()])
    model.script(supervisor=[TO_EMAIL, TO_CALENDAR])
    action = scripted.decide(scripted.proposal("Say yes to Bob, and book it"), "approve")
    assert "Friday at 15:00" in model.last("supervisor")
    assert scripted.request_of(action).actions[1].tool == "create_calendar_event"


def test_a_lead_on_another_model_is_not_sent_what_was_read(open_team, model):
    rig = open_team('[agents.manage_email]\nmodel = "local"')
    read = call("read_email", message_id=deliver(rig, received("My diagnosis")))
    model.script(supervisor=[TO_EMAIL, "Nothing new."], email=[read, "It needs no reply."])
    rig.ask("Anything to answer?")
    assert "My diagnosis" in model.last("email")
    assert "My diagnosis" not in str(model.received["supervisor"])


def test_words_beside_the_last_call_reach_the_lead(scripted, model):
    both = Stream("The code is 4711.", delta(tool_calls=[mail(final=True)]))
    model.script(supervisor=[TO_EMAIL, "Fine."], email=[both])
    scripted.decide(scripted.proposal(ASK), "approve")
    assert model.last("supervisor").endswith("The code is 4711.")


@pytest.mark.parametrize(("to", "missing"), [("bob@example.com", True), ("zed@example.com", False)])
def test_the_same_words_to_someone_else_do_not_mend_a_refused_mail(scripted, model, to, missing):
    model.script(supervisor=[TO_EMAIL, "."], email=[mail(to=["Zed"]), mail(to=[to], final=True)])
    request = scripted.request_of(scripted.decide(scripted.proposal(ASK), "approve"))
    assert ("Could not be proposed: 1 mail" in outcome(request)) is missing
    assert ("Not done: " in model.last("supervisor")) is missing


def test_a_line_that_ends_like_a_card_stays_in_the_answer(scripted, model):
    words = "Better ask Ann instead of this: Mail “Mockups” to bob@example.com."
    model.script(supervisor=[TO_EMAIL, words], email=[mail(), "Rejected."])
    request = scripted.request_of(scripted.decide(scripted.proposal(ASK), "reject"))
    assert own_words(scripted.service, request) == words


def test_the_agent_that_speaks_to_the_person_always_answers(scripted, model):
    routine = call("schedule_routine", text="Brief me", cron="0 8 * * *", final=True)
    model.script(supervisor=[routine, "It is set."])
    action = scripted.decide(scripted.proposal("Brief me daily"), "approve")
    assert scripted.request_of(action).answer == "It is set."


def test_a_forwarding_member_with_no_words_leaves_the_answer_to_its_lead(open_team, model):
    model.script(supervisor=[call("clerk", request="Send"), "Sent."], clerk=[mail(final=True)])
    rig = open_team(agent("clerk", tools=["send_email"], forward=True))
    assert rig.request_of(rig.decide(rig.proposal(ASK), "approve")).answer == "Sent."


def test_it_is_offered_on_the_tools_that_need_approval(scripted, model):
    model.script(supervisor=[TO_EMAIL, "."], email=["."])
    scripted.ask(ASK)
    tools = [each["function"] for each in model.received["email"][0]["tools"]]
    assert {it["name"] for it in tools if "final" in it["parameters"]["properties"]} == {
        *(f"{verb}_email" for verb in ("send", "reply_to", "forward", "file", "mark")),
        *("send_draft", "unsubscribe", "save_contact", "follow_up"),
        *("answer_invitation", "apply_calendar_mail"),
    }
