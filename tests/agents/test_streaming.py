import threading

import pytest

from tests.support.model_server import Http, Stream, call, delta
from tests.support.scripts import TO_CALENDAR, TO_EMAIL


def test_every_agent_is_asked_to_stream(scripted, model):
    model.script(supervisor=[TO_EMAIL, Stream("Nothing ", "to do.")], email=["Nothing."])
    assert scripted.ask("Remind Bob").answer == "Nothing to do."
    assert [each["stream"] for each in model.received["supervisor"]] == [True, True]
    assert model.received["email"][0]["stream"]


def test_plain_json_in_place_of_a_stream_is_used_without_another_call(scripted, model):
    model.streams = False
    model.script(supervisor=[TO_EMAIL, "Hello."], email=["Nothing."])
    assert scripted.ask("Hello").answer == "Hello."


def test_a_server_that_refuses_to_stream_is_asked_plainly(scripted, model):
    refusal = Http(400, '{"error": {"message": "Cannot use tools with stream"}}')
    model.script(supervisor=[refusal, "Hello."])
    assert scripted.ask("Hello").answer == "Hello."
    assert not model.received["supervisor"][1].get("stream")


def test_a_stream_that_breaks_off_is_retried_and_leaves_no_words(scripted, model):
    model.script(supervisor=[Stream("I have se", breaks_off=True), "Hello."])
    assert scripted.ask("Hello").answer == "Hello."


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([Stream("I have se", breaks_off=True)] * 4, "broke off"),
        ([Stream("I", {"error": {"message": "Out of memory"}})] * 4, "Out of memory"),
        ([Stream(b"<html>")], "cannot be used"),
        ([Stream(b"[1]")], "cannot be used"),
    ],
)
@pytest.mark.slow
def test_a_stream_that_stays_broken_fails_and_says_why(scripted, model, replies, reason):
    model.script(supervisor=replies)
    request = scripted.ask("Hello")
    assert (request.status, request.answer) == ("failed", None)
    assert reason in request.error


def test_a_stream_without_end_is_given_up_on(open_rig, model):
    rig = open_rig(model="m", openai_base_url=model.url, model_timeout=0.1)
    over = threading.Event()
    model.script(supervisor=[Stream(*["la ", lambda: over.wait(0.02)] * 500)])
    try:
        assert "did not answer in time" in rig.ask("Sing").error
    finally:
        over.set()


def test_half_written_arguments_go_back_to_the_model_and_are_not_completed(scripted, model):
    function = {"name": "manage_email", "arguments": '{"request": "Tell Bob yes, but'}
    model.script(supervisor=[{**TO_EMAIL, "function": function}, "I could not."])
    assert scripted.ask("Answer Bob").answer == "I could not."
    assert "request" in model.last("supervisor")
    assert not model.received["email"]


@pytest.mark.parametrize("index", [{}, {"index": 0}], ids=["no index", "one index"])
def test_calls_that_a_server_does_not_number_stay_apart(scripted, model, index):
    calls = [{**TO_EMAIL, "id": None} | index, {**TO_CALENDAR, "id": None} | index]
    model.script(
        supervisor=[Stream(*(delta(tool_calls=[each]) for each in calls)), "Both."],
        email=["Nothing."],
        calendar=["Nothing."],
    )
    assert scripted.ask("Do both").answer == "Both."


def test_a_name_repeated_in_every_piece_makes_one_call(scripted, model):
    pieces = [
        delta(tool_calls=[call("") | {"function": {"name": "manage_email", "arguments": part}}])
        for part in ('{"request": ', '"Remind Bob"}')
    ]
    model.script(supervisor=[Stream(*pieces), "Done."], email=["Nothing."])
    assert scripted.ask("Hello").answer == "Done."
    assert "Remind Bob" in model.last("email")
