"""Each way in which a call can fail, as each kind of server tells it."""

import re
import threading

import pytest

from assistant.service.requests.submit import cancel, submit
from tests.support.providers import ALL, PROVIDERS, Claude, Gemini, Ollama, OpenRouter, case
from tests.support.providers.script import HALF, Failure, Reply
from tests.support.providers.steps import TO_EMAIL, mail
from tests.support.rig import OWNER
from tests.support.waiting import wait_for

TRANSPORTS = (*PROVIDERS, OpenRouter)  # the other dialects stall as the plain one does
CAUSES = {
    Failure.CUT_OFF: r"cut off",
    Failure.FILTERED: r"filter|block",
    Failure.REFUSED: r"refus|declin|block|filter",
    Failure.EMPTY: r"empty|no answer|nothing",
    Failure.NO_CREDIT: r"credit",
    Failure.NO_CREDIT_INSIDE: r"credit",
    Failure.FULL_CONTEXT: r"too long|context",
}


def cases(failures, kinds=ALL):
    pairs = [case(kind, failure) for failure in failures for kind in kinds if kind.can(failure)]
    return pytest.mark.parametrize(("kind", "failure"), pairs)


def advice(request):
    """The error without the server's own words, which follow in brackets."""
    assert (request.status, request.answer) == ("failed", None)
    return request.error.partition(" (")[0]


@cases(CAUSES)
def test_a_failure_that_would_recur_is_told_by_its_cause_and_not_retried(server, start, failure):
    server.otherwise = failure
    request = start(server).ask("Hello")
    assert re.search(CAUSES[failure], advice(request)), request.error
    assert not re.search(r"API key|can call tools|rate limit", advice(request))
    assert len(server.received["supervisor"]) == 1


@pytest.mark.parametrize(
    ("kind", "reason"),
    [
        (Gemini, "RECITATION"),
        (Gemini, "MODEL_ARMOR"),
        (Gemini, "TOO_MANY_TOOL_CALLS"),
        (Claude, "model_context_window_exceeded"),
    ],
)
def test_half_an_answer_is_no_answer_however_rare_its_ending(server, start, reason):
    server.otherwise = Reply([HALF], reason=reason)
    request = start(server).ask("Hello")
    assert (request.status, request.answer) == ("failed", None)


def test_a_call_that_was_cut_off_is_not_proposed(server, start):
    server.script(supervisor=[TO_EMAIL])
    server.otherwise = Reply(calls=[mail(body=f"{HALF} it")], ending=Failure.CUT_OFF_CALL)
    request = start(server).ask("Remind Bob")
    assert "cut off" in advice(request)
    assert (len(request.actions), len(server.received["email"])) == (0, 1)


@pytest.mark.parametrize("kind", [each for each in ALL if each is not Ollama])
def test_a_wrong_key_is_named_by_its_place_and_never_shown(server, start):
    variable = server.provider.server.key_variable
    request = start(server, **{variable.lower(): "wrong-secret"}).ask("Hello")
    assert "key under Model in Settings" in advice(request)
    assert "wrong-secret" not in request.error
    assert len(server.refusals) == 1


@cases(
    [Failure.RATE_LIMITED, Failure.OVERLOADED, Failure.OVERLOADED_INSIDE, Failure.BREAKS_OFF],
    TRANSPORTS,
)
def test_a_passing_failure_is_retried_and_leaves_no_words(server, start, failure):
    server.script(supervisor=[failure, "Hello."])
    request = start(server).ask("Hello")
    assert (request.error, request.answer) == (None, "Hello.")


def test_an_error_inside_a_specialists_reply_is_handled_by_its_code_too(serve, start):
    server = serve(OpenRouter)
    server.script(supervisor=[TO_EMAIL])
    server.script(email=[Failure.OVERLOADED_INSIDE, Failure.NO_CREDIT_INSIDE])
    assert "credit" in advice(start(server).ask("Remind Bob"))


@cases([Failure.KEEP_ALIVES], TRANSPORTS)
def test_keep_alives_do_not_put_off_the_deadline(server, start, failure):
    server.script(supervisor=["Hello."])
    start(server).ask("Hello")  # loads the provider's package, which may take longer than that
    server.otherwise = failure
    assert "time limit under Limits" in advice(start(server, model_timeout=0.5).ask("Hello"))
    for asked in server.received["supervisor"][1:]:
        wait_for(asked.hung_up.is_set, "the connection to be closed", 20)


@pytest.mark.parametrize(
    ("kind", "failure"),
    [*((each, Failure.SILENT) for each in PROVIDERS), (OpenRouter, Failure.KEEP_ALIVES)],
)
def test_cancelling_closes_the_connection_and_frees_the_conversation(server, start, failure):
    server.script(supervisor=[TO_EMAIL, "Hello."], email=[failure])
    rig = start(server, model_timeout=3600)
    request = submit(rig.service, "Remind Bob", OWNER, None)
    worker = threading.Thread(target=rig.work, daemon=True)
    worker.start()
    [asked] = wait_for(lambda: server.received["email"], "the call")

    cancel(rig.service, request.id, OWNER)

    wait_for(asked.hung_up.is_set, "the connection to be closed", 20)
    wait_for(lambda: not worker.is_alive(), "the worker to let go", 20)
    assert rig.request(request).status == "cancelled"
    assert rig.ask("Hello", request.thread_id).answer == "Hello."


@cases([Failure.ENDLESS], TRANSPORTS)
def test_an_endless_answer_is_stopped_at_a_stated_size(server, start, failure):
    server.script(supervisor=[failure])
    request = start(server).ask("Sing")
    assert "too large" in advice(request)
    assert re.search(r"\d (characters|bytes)", request.error)
    wait_for(server.received["supervisor"][0].hung_up.is_set, "the connection to be closed", 20)
