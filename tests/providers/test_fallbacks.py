"""Two models take turns in one tool loop."""

import json
import re

import pytest

from tests.support.providers import ALL, PROVIDERS, ChatCompletions, Claude, Kimi, OpenRouter, case
from tests.support.providers.script import Failure, Reply
from tests.support.providers.steps import TO_EMAIL, find, mail

FALLBACK = '[models.default]\nfallbacks = ["spare"]'
TOLD_BY_REFUSING = (
    r"tool_choice|stream_options|missing a thought_signature|reasoning_content.*(missing|passed)"
)


def take_turns(start, first, spare, table):
    """Each of the two is sent calls of its own and of the other, the last time after a restart."""
    for server, step in [
        (first, find("Ann")),
        (first, Failure.CUT_OFF),
        (spare, Reply(["Let me look."], [find("Bob"), find("Eve")])),
        (first, mail()),
        (first, Failure.CUT_OFF),
        (spare, "Sent."),
    ]:
        server.script(email=[step])
    first.script(supervisor=[TO_EMAIL, "Done."])
    request = start(first, FALLBACK, table).ask("Remind Bob")
    assert (request.status, request.error) == ("waiting", None)
    rig = start(first)
    rig.decide(request.actions[0], "approve")
    request = rig.request(request)
    assert (request.error, request.answer) == (None, "Done.")
    for server in (first, spare):
        names = [each.args.get("name") for each in server.received["email"][-1].calls]
        assert names == ["Ann", "Bob", "Eve", None]
        # Some servers must refuse once to say what they want, but none for a fault of ours.
        assert all(re.search(TOLD_BY_REFUSING, str(each)) for each in server.refusals)


def holds_any(text, values):
    return any(value[-12:] in text for value in values)


# Kimi's ids suit no other server, and Anthropic takes no field that is not its own.
@pytest.mark.parametrize(
    ("kind", "other"),
    [
        *(case(each, Kimi) for each in ALL),
        *(case(each, Claude, quick=()) for each in PROVIDERS),
    ],
)
def test_nothing_of_one_servers_goes_to_another(serve, server, start, other):
    spare = serve(other)
    take_turns(start, server, spare, spare.table("spare"))
    for one, two in ((server, spare), (spare, server)):
        seen = "".join([*two.bodies, *map(str, two.headers)])
        assert not holds_any(seen, [one.key, *one.issued])


def test_nothing_of_one_models_goes_to_another_on_the_same_server(server, start):
    take_turns(start, server, server, server.table("spare", model=server.models[1]))
    assert {asked.model for asked in server.received["email"]} == set(server.models[:2])
    for asked in server.received["email"]:
        foreign = [value for value, model in server.issued.items() if model != asked.model]
        assert not holds_any(json.dumps(asked.body), foreign)


@pytest.mark.parametrize(
    "failure", [Failure.FILTERED, Failure.REFUSED, Failure.EMPTY, Failure.NO_CREDIT_INSIDE]
)
def test_a_reply_that_is_no_answer_leads_to_the_fallback(serve, start, failure):
    server, spare = serve(OpenRouter), serve(ChatCompletions)
    server.otherwise = failure
    spare.script(supervisor=["Hello."])
    assert start(server, FALLBACK, spare.table("spare")).ask("Hello").answer == "Hello."
