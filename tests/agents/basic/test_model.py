from tests.support.rig import MAIN_JOB, by_tool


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
