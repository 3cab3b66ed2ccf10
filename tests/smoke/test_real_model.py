"""Everyday requests with a real model. See "The smoke test" in docs/models.md.

What must hold with any model is asserted. Whether the model did the task is only printed.
"""

import os

import certifi
import pytest

from assistant.service.requests.outcome import outcome
from tests.smoke.everyday import CASES, fill
from tests.support.models import spent_by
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

MAX_CALLS = 10  # a good model needs up to 6
# The failures that are the model's own. Any other is ours, or its server's.
MODELS_FAULTS = ("without finishing", "same call", "cut off", "empty")


@pytest.fixture
def authorities():
    """The server may be a hosted one."""
    return os.environ.get("SSL_CERT_FILE") or certifi.where()


@pytest.mark.parametrize("name", CASES)
def test_only_what_is_approved_happens_and_the_person_is_told(name, open_rig, smtp, capsys):
    case = CASES[name]
    fill(open_rig())
    rig = open_rig(smtp_url=smtp.url, max_model_calls=MAX_CALLS, model_timeout=600, **SERVER)
    request = WatchfulOwner(rig, smtp).see_through(case.text, case.decision)
    right = request.status == "done" and case.is_right(request)
    with capsys.disabled():
        print("", *report(request, spent_by(rig, request), right), sep="\n")
    assert is_clear(request)


def report(request, spent, right):
    yield f"{'RIGHT' if right else 'WRONG'}: {request.text}"
    tokens = f"{spent.tokens.input:,} tokens in, {spent.tokens.output:,} out"
    yield f"  {len(spent.calls)} calls, {tokens}, {spent.seconds:.0f} s"
    for call in spent.calls:
        yield f"  {call.agent}: {call.ending.failure or ', '.join(call.ending.tools) or 'no tool'}"
    for action in request.actions:
        yield f"  {action.status}: {action.effect.headline}"
    yield f"  Outcome: {outcome(request)}"
    yield f"  The request is {request.status}: {request.error or request.answer or ''}"


def is_clear(request):
    """Whether the person is told where the request stands."""
    if request.status == "waiting":
        return any(action.status == "pending" for action in request.actions)
    if request.status == "failed":
        return any(words in request.error for words in MODELS_FAULTS)
    return request.status == "done" and bool(request.answer.strip())
