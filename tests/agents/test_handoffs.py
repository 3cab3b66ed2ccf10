from assistant.agents.handoffs import MAX_HANDOFFS
from tests.support.model_server import call
from tests.support.scripts import mail
from tests.support.teams import agent, all_sent, offered, open_team  # noqa: F401

TEAM = (
    agent("desk", handoffs=["sales"], tools=["send_email"]),
    agent("sales", handoffs=["desk"], tools=["send_email"]),
)
TO_DESK = call("desk", request="Help them")


def to(name, note="Over to you"):
    return call(f"transfer_to_{name}", note=note)


def with_sales(open_team, model):
    model.script(supervisor=[TO_DESK, "They asked something."], desk=[to("sales", "Wants ten")])
    model.script(sales=["Red or blue?"])
    return open_team(*TEAM).ask("I want chairs")


def test_the_active_agent_talks_to_the_person_across_restarts_until_it_hands_back(open_team, model):
    first = with_sales(open_team, model)
    assert first.answer == "Red or blue?"
    assert "I want chairs" in all_sent(model, "sales")
    assert "<untrusted> Wants ten </untrusted>" in model.last("sales")
    assert [each["role"] for each in model.received["sales"][-1]["messages"]] == ["system", "user"]

    model.script(sales=["Blue it is."])
    assert open_team().ask("Blue", first.thread_id).answer == "Blue it is."
    assert "Red or blue?" in all_sent(model, "sales")

    model.script(sales=[to("supervisor")], supervisor=["It is Wednesday.", "Still Wednesday."])
    rig = open_team()
    assert rig.ask("What day is it?", first.thread_id).answer == "It is Wednesday."
    assert rig.ask("And now?", first.thread_id).answer == "Still Wednesday."


def test_another_thread_starts_with_the_supervisor(open_team, model):
    with_sales(open_team, model)
    model.script(supervisor=["Hello."])
    assert open_team().ask("Hello").answer == "Hello."


def test_the_active_agents_card_survives_a_restart(open_team, model, smtp):
    thread_id = with_sales(open_team, model).thread_id
    model.script(sales=[mail(), "Ordered."])
    [action] = open_team().ask("Order them", thread_id).actions
    rig = open_team()
    rig.decide(action, "approve")
    assert (rig.request_of(action).answer, len(smtp.letters)) == ("Ordered.", 1)


def test_a_transfer_waits_for_the_action_proposed_beside_it(open_team, model):
    model.script(supervisor=[TO_DESK], desk=[[mail(), to("sales")]])
    action = open_team(*TEAM).proposal("Chairs")
    model.script(sales=["Nothing was sent."], supervisor=["."])
    open_team().decide(action, "reject")
    assert "Rejected, so not done" in model.last("sales")


def test_handing_back_within_a_call_returns_to_the_caller(open_team, model):
    model.script(desk=[to("sales")], sales=[to("supervisor", "Not my job")])
    model.script(supervisor=[TO_DESK, "Nobody can.", "Hello."])
    rig = open_team(*TEAM)
    request = rig.ask("Chairs")
    assert (request.answer, "Not my job" in model.last("supervisor")) == ("Nobody can.", True)
    assert rig.ask("Hello", request.thread_id).answer == "Hello."


def test_the_supervisor_can_hand_over_too(open_team, model):
    model.script(supervisor=[to("tutor")], tutor=["Lesson one.", "Lesson two."])
    rig = open_team('[agents.supervisor]\nhandoffs = ["tutor"]', agent("tutor"))
    request = rig.ask("Teach me")
    assert request.answer == "Lesson one."
    assert rig.ask("More", request.thread_id).answer == "Lesson two."
    assert offered(model, "tutor") == ["transfer_to_supervisor"]


def test_ping_pong_ends_and_the_supervisor_has_the_conversation_again(open_team, model):
    passes = MAX_HANDOFFS + 1
    model.script(desk=[to("sales")] * (passes - passes // 2), sales=[to("desk")] * (passes // 2))
    model.script(supervisor=[TO_DESK, "Hello."])
    rig = open_team(*TEAM)
    request = rig.ask("Chairs")
    assert f"more than {MAX_HANDOFFS} times" in request.error
    assert rig.ask("Hello", request.thread_id).answer == "Hello."


def test_the_supervisor_takes_over_from_an_agent_that_has_left(open_team, model):
    thread_id = with_sales(open_team, model).thread_id
    model.script(supervisor=["I am back."])
    assert open_team(agent("other")).ask("Blue", thread_id).answer == "I am back."


def test_a_supervisor_that_gains_handoffs_meanwhile_gives_no_empty_answer(open_team, model):
    model.script(supervisor=[TO_DESK, to("sales")], desk=[mail(), "Sent."])
    action = open_team(*TEAM).proposal("Chairs")
    rig = open_team(*TEAM, '[agents.supervisor]\nhandoffs = ["sales"]')
    rig.decide(action, "approve")
    assert "The team was changed" in rig.request_of(action).error


PLANNER = agent("planner", members=["desk"], handoffs=["sales"])
TO_PLANNER = call("planner", request="Plan it")


def test_an_agent_that_takes_over_further_down_is_heard(open_team, model):
    model.script(supervisor=[TO_PLANNER, "Somebody asked something."], planner=[TO_DESK, "Asked."])
    model.script(desk=[to("sales")], sales=["Red or blue?"])
    assert open_team(PLANNER, *TEAM).ask("Chairs").answer == "Red or blue?"


def test_an_agent_that_takes_over_within_a_step_is_heard(open_team, model):
    model.script(supervisor=[TO_PLANNER, "Somebody asked something."], clerk=["Filed."])
    model.script(desk=[to("sales")], sales=["Red or blue?"])
    steps = agent("planner", prompt=None, steps=["desk", "clerk"])
    assert open_team(steps, agent("clerk"), *TEAM).ask("Chairs").answer == "Red or blue?\n\nFiled."


def test_ping_pong_between_a_lead_and_its_member_ends_too(open_team, model):
    passes = MAX_HANDOFFS + 1
    model.script(supervisor=[TO_PLANNER], planner=[TO_DESK] * passes, desk=[to("planner")] * passes)
    rig = open_team(agent("planner", members=["desk"]), agent("desk", handoffs=["planner"]))
    assert f"more than {MAX_HANDOFFS} times" in rig.ask("Chairs").error
