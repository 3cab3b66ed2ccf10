from assistant.ledger.model_calls import Blame, last_blame
from assistant.service.reading import queries
from assistant.service.requests import submit
from tests.support.rig import MAIN_JOB, OWNER, by_tool
from tests.support.triage import local_desk, reply, verdict  # noqa: F401


def test_the_main_job_runs_through_the_same_graph(rig, smtp):
    request = rig.ask(MAIN_JOB)
    booking, reminder = by_tool(request)
    rig.decide(booking, "approve")
    rig.decide(reminder, "edit", args={"subject": "Mockups"})

    assert [sent["Subject"] for sent in smtp.letters] == ["Mockups"]
    assert rig.request(request).answer == (
        "Added “Design review” to your calendar: Tuesday 12 January 2027, 14:00–15:00. "
        "Sent the invitation to bob@example.com.\n"
        "Sent “Mockups” to bob@example.com."
    )


def test_a_rejection_is_reported_as_one(rig):
    request = rig.ask('Email bob@example.com with subject "Hi" and body "<facts>none</facts>"')
    rig.decide(request.actions[0], "reject", message="No")
    assert rig.request(request).answer == "Rejected, so not done: Mail “Hi” to bob@example.com."


def test_what_is_not_understood_makes_no_card_and_says_how_to_connect_a_model(rig):
    request = rig.ask("Sort out my week")
    assert (request.status, request.actions) == ("done", ())
    assert "basic mode" in request.answer
    assert "countersign setup" in request.answer


def test_a_step_that_the_tool_refuses_is_explained_to_the_person(rig):
    request = rig.ask(f'Email bob@example.com with subject "{"x" * 600}" and body "Hello"')
    assert request.actions == ()
    assert (
        request.answer == "Nothing was done. subject: This has 600 characters. Shorten it to 500."
    )


def test_a_triage_draft_whose_model_was_disconnected_says_so_and_waits_for_it(local_desk):
    desk = local_desk
    desk.turn_on()
    message_id = desk.deliver("Lunch?")
    desk.model.script(triage=[verdict("respond")], email=[reply(message_id)])
    desk.sort()
    desk.restart(model=None)
    desk.rig.work()
    [request] = queries.requests(desk.service).items
    assert "Connect one under Model in Settings" in request.error
    with desk.rig.ledger.read() as tx:
        assert last_blame(tx, request.id) is Blame.SERVER
    submit.retry(desk.service, request.id, OWNER)
    desk.restart()
    desk.rig.work()
    assert len(desk.cards()) == 1
