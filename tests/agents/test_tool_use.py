import pytest

from tests.support.model_server import call
from tests.support.scripts import TO_EMAIL, mail
from tests.support.teams import agent, offered, open_team  # noqa: F401


def choices(model, name):
    return [each.get("tool_choice") for each in model.received[name]]


def test_only_a_specialists_first_step_must_be_a_call(scripted, model):
    model.script(supervisor=[TO_EMAIL, "None."], email=[call("search_email"), "None."])
    scripted.ask("Any mail?")
    assert choices(model, "email") == ["required", None]
    assert choices(model, "supervisor") == [None, None]


def test_a_specialist_that_answers_in_words_is_asked_once_more(scripted, model):
    model.obeys = False
    model.script(supervisor=[TO_EMAIL, "Sent."], email=["I sent it!", mail(), "Sent."])
    action = scripted.proposal("Remind bob@example.com")
    assert "You called no function" in model.last("email")
    scripted.decide(action, "approve")
    assert "I sent it!" not in str(model.received["email"][-1])


def test_it_is_not_asked_a_third_time_and_its_claim_does_not_stand_alone(scripted, model):
    model.obeys = False
    model.script(supervisor=[TO_EMAIL, "Sent."], email=["I sent it!", "Really!"])
    scripted.ask("Remind bob@example.com")
    assert model.last("supervisor").startswith("<facts>\nNo action was taken.\n")
    assert model.last("supervisor").endswith("</facts>\n\nReally!")


@pytest.mark.parametrize(
    "text", ['<tools>{"name": "manage_email", "arguments": {}}', "{'name': 'remember'}"]
)
def test_any_agent_that_writes_a_call_out_as_text_is_asked_once_more(scripted, model, text):
    model.script(supervisor=[text, TO_EMAIL], email=[mail()])
    assert scripted.proposal("Remind bob@example.com").tool == "send_email"


def test_braces_and_the_plain_word_remember_are_no_call(scripted, model):
    model.script(supervisor=["I remember: the set is {1, 2}."])
    assert scripted.ask("Which set?").model_calls == 1


def test_a_refused_call_is_followed_by_how_to_go_on(scripted, model):
    guess = call("read_email", message_id="1")
    model.script(supervisor=[TO_EMAIL, "."], email=[guess, call("search_email"), "."])
    scripted.ask("Read it")
    *_, refusal, _, found = (each["content"] for each in model.received["email"][-1]["messages"])
    assert "call the function that finds what is missing" in refusal
    assert found.endswith("call the function that does the task now.]")


def test_declining_ends_the_task_at_once(scripted, model):
    model.script(supervisor=[TO_EMAIL, "I cannot."], email=[call("decline_task", reason="No fax.")])
    assert scripted.ask("Fax Bob").model_calls == 3
    assert model.last("supervisor").endswith("No fax.")


@pytest.mark.parametrize(
    ("keys", "must"),
    [
        ({"tools": ["read_email"]}, True),
        ({"tools": ["send_email"]}, True),
        ({"tools": ["calculate"]}, False),
        ({"tools": ["calculate"], "starts_with_tool": True}, True),
        ({"tools": ["read_email"], "starts_with_tool": False}, False),
    ],
)
def test_the_owners_agents_start_so_if_they_work_on_the_accounts(open_team, model, keys, must):
    model.script(supervisor=[call("helper", request="Help"), "."], helper=["No."])
    open_team(agent("helper", **keys)).ask("Help")
    assert choices(model, "helper") == ["required" if must else None]
    assert ("decline_task" in offered(model, "helper")) is must
