import pytest

from assistant.service.requests.outcome import outcome
from assistant.service.requests.submit import retry
from tests.support.model_server import call
from tests.support.rig import OWNER
from tests.support.scripts import TO_EMAIL, mail
from tests.support.teams import agent, open_team  # noqa: F401

ASK = "Remind bob@example.com"
SEARCH, FIND = call("search_email", query="budget"), call("find_contact", name="Bob")


@pytest.mark.parametrize(("decision", "mails"), [("approve", 1), ("reject", 0)])
def test_a_specialist_that_repeats_an_action_is_stopped_and_its_lead_gets_the_outcome(
    scripted, model, smtp, decision, mails
):
    model.script(supervisor=[TO_EMAIL, "That is all."], email=[mail()] * 4)
    request = scripted.request_of(scripted.decide(scripted.proposal(ASK), decision))
    assert (request.answer, len(request.actions), len(smtp.mails)) == ("That is all.", 1, mails)
    assert "“Mockups” to bob@example.com" in model.last("supervisor")
    assert "was stopped" in model.last("supervisor")


@pytest.mark.parametrize(
    "calls", [[SEARCH] * 4, [mail(to=["nobody"])] * 4, [SEARCH, FIND, SEARCH, FIND, SEARCH]]
)
def test_so_is_one_that_repeats_lookups_or_a_bad_call(scripted, model, calls):
    model.script(supervisor=[TO_EMAIL, "I could not."], email=calls)
    assert scripted.ask(ASK).answer == "I could not."


def test_a_lead_that_repeats_itself_fails_the_request_and_a_retry_asks_afresh(scripted, model):
    model.script(supervisor=[TO_EMAIL] * 4, email=["No.", "I cannot.", "Never."])
    request = scripted.ask(ASK)
    assert "kept making the same call" in request.error

    model.script(supervisor=["I give up."])
    retry(scripted.service, request.id, OWNER)
    scripted.work()
    assert scripted.request(request).answer == "I give up."


def test_a_lead_that_has_one_action_proposed_in_ever_new_words_is_stopped(scripted, model, smtp):
    tasks = [call("manage_email", request=f"Remind Bob, try {number}") for number in range(4)]
    model.script(supervisor=tasks, email=[mail(final=True)] * 4)
    request = scripted.request_of(scripted.decide(scripted.proposal(ASK), "approve"))
    assert (request.status, len(smtp.mails)) == ("failed", 1)
    assert outcome(request) == "Done: 1 mail."


def test_looking_again_between_actions_is_no_repeat(scripted, model):
    mails = [mail(subject=f"Part {number}") for number in range(4)]
    model.script(supervisor=[TO_EMAIL, "Sent."])
    model.script(email=[*(step for each in mails for step in (SEARCH, each)), "Sent."])
    request = scripted.ask(ASK)
    for _ in mails:
        scripted.decide(scripted.request(request).actions[-1], "approve")
    assert "was stopped" not in model.last("supervisor")


def test_a_forwarding_member_that_is_stopped_leaves_the_answer_to_its_lead(open_team, model):
    model.script(supervisor=[call("clerk", request="Look"), "No luck."], clerk=[SEARCH] * 4)
    rig = open_team(agent("clerk", tools=["search_email"], forward=True))
    assert rig.ask(ASK).answer == "No luck."
