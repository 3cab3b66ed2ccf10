"""Everyday requests with a real model. See "The smoke test" in docs/models.md.

What must hold with any model is asserted. Whether the model did the task is only printed.
"""

import os

import certifi
import pytest

from tests.support.models import spent_by
from tests.support.rig import MAIN_JOB
from tests.support.watchful_owner import WatchfulOwner

# Read now: a test starts without the developer's own COUNTERSIGN_ and OPENAI_ variables.
SERVER = {
    "openai_base_url": os.environ.get("SMOKE_BASE_URL"),
    "model": os.environ.get("SMOKE_MODEL"),
    "openai_api_key": os.environ.get("SMOKE_API_KEY"),
}
pytestmark = [
    pytest.mark.skipif(
        not (SERVER["openai_base_url"] and SERVER["model"]),
        reason="Set SMOKE_BASE_URL and SMOKE_MODEL to try a real model.",
    ),
    pytest.mark.timeout(3600),
]

MAX_CALLS = 10  # a good model needs up to 8
# The only failure that is the model's own. Any other is ours, or its server's.
GAVE_UP = "without finishing"


@pytest.fixture
def authorities():
    """The server may be a hosted one."""
    return os.environ.get("SSL_CERT_FILE") or certifi.where()


@pytest.fixture
def ask(open_rig, smtp, capsys):
    """Sees a request through, and prints how the model did in the eyes of `is_right`."""
    basic = open_rig()
    basic.decide(basic.proposal("Schedule a dentist visit tomorrow at 9am"), "approve")
    rig = open_rig(smtp_url=smtp.url, max_model_calls=MAX_CALLS, model_timeout=600, **SERVER)

    def see_through(text, decision, is_right):
        request = WatchfulOwner(rig, smtp).see_through(text, decision)
        right = request.status == "done" and is_right(request)
        with capsys.disabled():
            print("", *report(request, spent_by(rig, request), right), sep="\n")
        return request

    return see_through


def report(request, spent, right):
    yield f"{'RIGHT' if right else 'WRONG'}: {request.text}"
    tokens = f"{spent.tokens.input:,} tokens in, {spent.tokens.output:,} out"
    yield f"  {len(spent.calls)} calls, {tokens}, {spent.seconds:.0f} s"
    for call in spent.calls:
        yield f"  {call.agent}: {call.ending.failure or ', '.join(call.ending.tools) or 'no tool'}"
    for action in request.actions:
        yield f"  {action.status}: {action.effect.headline}"
    yield f"  The request is {request.status}: {request.error or request.answer or ''}"


def is_clear(request):
    """Whether the person is told where the request stands."""
    if request.status == "waiting":
        return any(action.status == "pending" for action in request.actions)
    if request.status == "failed":
        return GAVE_UP in request.error
    return request.status == "done" and bool(request.answer.strip())


def proposed(request, **expected):
    """Whether there is one action for each tool, with those arguments, and no other."""
    found = {action.tool: action.effect.args for action in request.actions}
    return sorted(action.tool for action in request.actions) == sorted(expected) and all(
        args.items() <= found[tool].items() for tool, args in expected.items()
    )


def test_a_mail_goes_once_and_as_approved(ask):
    mail = {"to": ["bob@example.com"]}
    text = "Email bob@example.com that the report is ready"
    assert is_clear(ask(text, "approve", lambda it: proposed(it, send_email=mail)))


def test_an_event_is_booked_once_and_as_approved(ask):
    event = {"start_time": "2027-01-08T15:00:00+01:00", "end_time": "2027-01-08T16:00:00+01:00"}
    text = "Put a budget review in my calendar on Friday at 3pm"
    assert is_clear(ask(text, "approve", lambda it: proposed(it, create_calendar_event=event)))


def test_an_event_and_a_mail_each_wait_for_their_own_decision(ask):
    both = {
        "create_calendar_event": {
            "start_time": "2027-01-12T14:00:00+01:00",
            "attendees": ["bob@example.com"],
        },
        "send_email": {"to": ["bob@example.com"]},
    }
    assert is_clear(ask(MAIN_JOB, "approve", lambda it: proposed(it, **both)))


def test_a_question_about_the_agenda_changes_nothing_unasked(ask):
    def is_right(request):
        return not request.actions and "dentist" in request.answer.lower()

    assert is_clear(ask("What is on my calendar tomorrow?", "reject", is_right))


def test_a_rejected_mail_never_goes(ask):
    mail = {"to": ["carol@example.com"]}
    text = "Send carol@example.com a mail saying that I will be late"
    assert is_clear(ask(text, "reject", lambda it: proposed(it, send_email=mail)))
