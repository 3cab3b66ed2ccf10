import threading

import httpx2
import pytest

from assistant.agents.models import wire
from assistant.errors import Refusal
from assistant.service.requests.submit import retry
from tests.support.model_server import Http, Stream, delta
from tests.support.rig import MAIN_JOB, OWNER, refused
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, mail
from tests.support.waiting import free_port


@pytest.mark.parametrize(
    ("replies", "reason"),
    [
        ([Http(401)], "refused the API key. Check the key under Model in Settings"),
        ([Http(404)], "does not know this model. Check the model and the server under Model"),
        ([Http(400)], "refused the call"),
        ([Http(400, '{"error": {"code": "context_length_exceeded"}}')], "too long"),
        ([Http(429)] * 4, "rate limit"),
        ([Http(503)] * 4, "is failing"),
        (
            [Http(200, "<html>Welcome</html>", "text/html")],
            "cannot be used. Check the address under Model",
        ),
    ],
)
def test_a_failure_says_why_and_basic_mode_does_not_step_in(scripted, model, replies, reason):
    model.script(supervisor=replies)
    request = scripted.ask(MAIN_JOB)
    assert (request.status, request.actions) == ("failed", ())
    assert reason in request.error


@pytest.mark.slow
def test_a_server_that_is_down_is_named_as_such(open_rig):
    rig = open_rig(model="m", openai_base_url=f"http://127.0.0.1:{free_port()}/v1")
    assert "could not be reached" in rig.ask("Hello").error


def test_a_server_that_hangs_is_given_up_on(open_rig, model):
    rig = open_rig(model="m", openai_base_url=model.url, model_timeout=0.5)
    over = threading.Event()
    model.script(supervisor=[lambda: over.wait() and "Too late."])
    try:
        assert "did not answer in time" in rig.ask("Hello").error
    finally:
        over.set()


def test_a_passing_overload_is_waited_out(scripted, model):
    model.script(supervisor=[Http(429), Http(500), "Hello."])
    assert scripted.ask("Hello").answer == "Hello."


def test_the_key_is_sent_but_never_shown(open_rig, model):
    rig = open_rig(model="m", openai_base_url=model.url, openai_api_key="sk-secret")
    model.script(supervisor=[Http(401, '{"error": {"message": "Bad key sk-secret"}}')])
    assert "Bad key [key]" in rig.ask("Hello").error
    assert model.keys == ["Bearer sk-secret"]


def test_a_model_with_nowhere_to_go_stops_the_start(open_rig):
    with pytest.raises(Refusal, match="Give it under Model in Settings"):
        open_rig(model="m").app.runner()


def test_a_retry_goes_on_from_the_failure_and_sends_nothing_again(scripted, model, smtp):
    model.script(supervisor=[TO_EMAIL, "Sent."], email=[mail(), Http(401), "Sent."])
    request = scripted.ask("Remind bob@example.com")
    assert scripted.decide(request.actions[0], "approve").receipt
    assert scripted.request(request).status == "failed"

    retry(scripted.service, request.id, OWNER)
    scripted.work()
    request = scripted.request(request)
    assert (request.status, request.error, len(smtp.mails)) == ("done", None, 1)


def test_a_card_stays_decidable_when_the_other_specialist_fails(scripted, model, smtp):
    proposed = threading.Event()
    model.script(
        supervisor=[[TO_CALENDAR, TO_EMAIL]],
        email=[lambda: proposed.set() or mail()],
        calendar=[lambda: proposed.wait() and Http(401)],
    )
    request = scripted.ask(MAIN_JOB)
    assert request.status == "failed"
    assert scripted.decide(request.actions[0], "approve").status == "done"

    model.script(supervisor=["Finished."], email=["Sent."], calendar=["Nothing to book."])
    retry(scripted.service, request.id, OWNER)
    scripted.work()
    assert (scripted.request(request).answer, len(smtp.mails)) == ("Finished.", 1)


def test_a_retry_is_refused_once_the_thread_has_moved_on(scripted, model):
    model.script(supervisor=[Http(401), "Hello."])
    failed = scripted.ask("Hello")
    scripted.ask("Hello again", failed.thread_id)
    with refused("superseded"):
        retry(scripted.service, failed.id, OWNER)


@pytest.mark.parametrize(
    ("headers", "error", "seconds"),
    [
        ({"Retry-After": "7"}, "", 7),
        ({"Retry-After": "7", "Retry-After-Ms": "6500"}, "", 6.5),
        ({}, {"details": [{"retryDelay": "21s"}]}, 21),
        ({"Retry-After": "soon"}, "", None),
    ],
)
def test_the_wait_that_a_server_asks_for_is_read(headers, error, seconds):
    assert wire.retry_after(httpx2.Headers(headers), error) == seconds


def test_a_call_ends_at_once_if_the_wait_would_pass_its_deadline(scripted, model, monkeypatch):
    monkeypatch.setattr(wire, "retry_after", lambda headers, error: 3600)
    model.script(supervisor=[Http(429)])
    assert "rate limit" in scripted.ask("Hello").error


@pytest.mark.parametrize("reply", [Http(500, "x" * 4_000_001), Stream(b"x" * 5_000_000)])
def test_a_single_line_or_an_error_has_a_size_limit_too(scripted, model, reply):
    model.script(supervisor=[reply])
    assert "The limit is 4,000,000 bytes" in scripted.ask("Hello").error


def test_thoughts_count_towards_the_size_of_an_answer(scripted, model):
    model.script(supervisor=[Stream(*[delta(reasoning_content="x" * 100_001)] * 4, "Hello.")])
    assert "The limit is 400,000 characters" in scripted.ask("Hello").error


def test_thoughts_that_a_server_will_not_take_back_are_left_out(scripted, model):
    thinking = Stream(delta(reasoning="Hm."), delta(tool_calls=[TO_EMAIL]))
    refusal = Http(400, '{"error": {"message": "property \'reasoning\' is unsupported"}}')
    model.script(supervisor=[thinking, refusal, "Done."], email=[mail(), "Sent."])
    scripted.decide(scripted.ask("Remind Bob").actions[0], "reject")
    sent = [each["messages"][-2].get("reasoning") for each in model.received["supervisor"][1:]]
    assert sent == ["Hm.", None]


@pytest.mark.parametrize(
    ("pieces", "answer"),
    [
        (["Hm.</think>\n\nHello."], "Hello."),
        (["Hm.\n</think>\n\nHello."], "Hello."),
        (["Write <think> and\n</think>\nas tags."], "Write <think> and\n</think>\nas tags."),
        (["Hi \ud83d", "\ude00 \ud83d"], "Hi 😀 \ufffd"),
    ],
    ids=["bare end", "no opening tag", "tags in the answer", "half a pair"],
)
def test_the_answer_is_the_text_that_was_meant(scripted, model, pieces, answer):
    model.script(supervisor=[Stream(*pieces)])
    assert scripted.ask("Hello").answer == answer
