"""Everyday work on every kind of server. A stand-in refuses a request that is not valid there."""

import json
from functools import partial

import pytest

from assistant.ledger import progress
from assistant.service.requests.spending import spent
from tests.support.mailboxes import MaildirAccount
from tests.support.providers import (
    PROVIDERS,
    Claude,
    DashScope,
    DeepSeek,
    Kimi,
    Ollama,
    Responses,
    ThinkTags,
)
from tests.support.providers.script import THOUGHT, Reply, Words, call
from tests.support.providers.stand_in import tokens
from tests.support.providers.steps import TO_CALENDAR, TO_EMAIL, event, find, mail
from tests.support.rig import MAIN_JOB, by_tool
from tests.support.teams import agent
from tests.support.triage import Desk
from tests.support.waiting import wait_for

LONG = "Here are my notes. " + "We spoke of chairs. " * 400


def test_a_request_goes_on_after_a_pause_and_a_restart(server, start, smtp):
    server.script(
        supervisor=[Reply(["One ", "moment."], [TO_CALENDAR, TO_EMAIL]), "All handled."],
        calendar=[Reply(["\n\n"], [find("Bob"), find("Zoë")]), event(attendees=[]), "Booked."],
        email=[mail(), "Sent."],
    )
    request = start(server).ask(MAIN_JOB)
    assert (request.status, request.error, smtp.mails) == ("waiting", None, [])

    rig = start(server)
    booking, letter = by_tool(request)
    rig.record(booking, "approve")
    rig.decide(letter, "edit", args={"body": "Bring the printed mockups."})

    request = rig.request(request)
    assert (request.error, request.answer) == (None, "All handled.")
    assert [each.get_content() for each in smtp.letters] == ["Bring the printed mockups.\n"]
    assert [each.title for each in rig.events()] == ["Design review"]
    assert "printed mockups" in server.received["email"][-1].last
    called = [each.name for each in server.received["calendar"][-1].calls]
    assert called == ["find_contact", "find_contact", "create_calendar_event"]
    reports = [turn.text for turn in server.received["supervisor"][-1].turns if turn.role == "tool"]
    assert "Booked." in reports[0]
    assert THOUGHT not in "".join(reports)
    # These two want nothing back. For the others, it is the end of a thought that is its own.
    if not isinstance(server, Ollama | ThinkTags):
        for *earlier, last in server.received.values():
            sent = json.dumps(last.body)
            assert all(value[-12:] in sent for asked in earlier for value in asked.issued)


def test_the_tokens_are_the_servers_own_figures(server, start):
    server.script(supervisor=[TO_EMAIL, "Nobody."], email=[find("Bob"), "Nobody."])
    rig = start(server)
    request = rig.ask("Who is Bob?")
    counted = spent(rig.service, [request.id])[request.id].tokens
    sent = sum(tokens(asked.body) for each in server.received.values() for asked in each)
    assert (counted.input, counted.output, counted.estimated) == (sent, 4 * 20, False)


def test_a_specialist_is_made_to_begin_with_a_call_or_else_asked_once_more(server, start):
    cannot_force = isinstance(server, Claude | DashScope | DeepSeek | Kimi | Ollama)
    rig, refused = start(server), []
    for _ in range(2):
        server.script(email=["I have sent it."] if cannot_force else [])
        server.script(supervisor=[TO_EMAIL], email=[mail()])
        assert [each.tool for each in rig.ask("Remind Bob").actions] == ["send_email"]
        assert server.received["email"][-1].forced is not cannot_force
        refused.append(len(server.refusals))
    # What the server has refused once is not tried again.
    assert refused[0] == refused[1] <= 1, server.refusals


def test_triage_sorts_a_mail(server, start, tmp_path):
    desk = Desk(partial(start, server), server, MaildirAccount(tmp_path / "home"))
    desk.turn_on()
    desk.deliver("Lunch?")
    server.script(triage=[call("give_verdict", verdict="notify", reason="It asks.")])
    desk.sort()
    assert desk.verdicts() == [("Lunch?", "notify")]


def converse(server, rig, *texts):
    """One thread, with some minutes between its requests."""
    thread_id = None
    for number, text in enumerate(texts):
        server.script(supervisor=[f"Answer {number}."])
        request = rig.ask(text, thread_id)
        assert (request.error, request.answer) == (None, f"Answer {number}.")
        thread_id = request.thread_id
        rig.clock.pass_(minutes=2)
    return request


@pytest.mark.parametrize("kind", PROVIDERS)
def test_a_thread_begins_the_same_way_in_each_request_so_that_a_cache_can_hold_it(server, start):
    converse(server, start(server), "First", "Second", "Third")
    _, second, third = server.received["supervisor"]
    assert [turn.role for turn in third.turns] == ["user", "assistant"] * 2 + ["user"]
    assert "First" in third.turns[0].text
    assert (second.tools, second.system) == (third.tools, third.system)
    assert second.turns[:2] == third.turns[:2]


def test_anthropic_reads_a_threads_history_from_its_cache(serve, start):
    server = serve(Claude)
    rig = start(server)
    request = converse(server, rig, LONG, "Second", "Third")
    cached = server.received["supervisor"][-1].cached
    assert LONG.strip() in cached
    assert spent(rig.service, [request.id])[request.id].tokens.cached == tokens(cached)


def test_anthropic_reads_a_tool_loop_from_its_cache(serve, start):
    server = serve(Claude)
    server.script(supervisor=[TO_EMAIL, "Nobody."], email=[find("Bob"), find("Eve"), "Nobody."])
    start(server).ask("Who are Bob and Eve?")
    assert "Who are Bob and Eve?" in server.received["email"][-1].cached


def test_a_handoff_is_valid_and_lasts_beyond_a_restart(server, start, smtp):
    team = '[agents.supervisor]\nhandoffs = ["sales"]', agent("sales", tools=["send_email"])
    server.prompts["sales"] = "<sales>"
    server.script(supervisor=[call("transfer_to_sales", note="Chairs")], sales=[mail(), "Ordered."])
    first = start(server, *team).ask("I want chairs")
    assert (first.status, first.error) == ("waiting", None)
    rig = start(server)
    rig.decide(first.actions[0], "approve")
    assert (rig.request(first).answer, len(smtp.letters)) == ("Ordered.", 1)

    server.script(
        sales=[call("transfer_to_supervisor", note="Not mine")], supervisor=["Wednesday."]
    )
    second = rig.ask("What day is it?", first.thread_id)
    assert (second.error, second.answer) == (None, "Wednesday.")


def test_the_answer_is_shown_as_it_comes_and_thoughts_never_are(server, start):
    rig, shown = start(server), []

    def page_shows(words):
        with rig.ledger.read() as tx:
            shown.extend(each.text for each in progress.by_request(tx).values())
        return shown and words in shown[-1]

    def until(words):
        return partial(wait_for, partial(page_shows, words), f"{words!r} on the page", 20)

    server.script(supervisor=[Words(until(""), "Hello", until("Hello"), ", Bob.")])
    assert rig.ask("Hello").answer == "Hello, Bob."
    assert set(shown) <= {"", "Hello"}


@pytest.mark.parametrize("named", ["in the settings", "in team.toml"])
def test_openai_is_asked_to_store_nothing(serve, start, tmp_path, named):
    server = serve(Responses)
    tables = [server.table("triage"), '[agents.supervisor]\nmodel = "triage"']
    opening = partial(start, server, *tables if named == "in team.toml" else ())
    desk = Desk(opening, server, MaildirAccount(tmp_path / "home"))
    desk.turn_on()
    desk.deliver("Lunch?")
    server.script(triage=[call("give_verdict", verdict="ignore", reason="Spam.")])
    server.script(supervisor=[TO_EMAIL, "Nobody."], email=[find("Bob"), "Nobody."])
    desk.sort()
    assert desk.rig.ask("Who is Bob?").answer == "Nobody."
    assert server.stored == []


def test_openai_is_not_left_to_make_every_argument_required(serve, start):
    """Unless a tool says whether it is strict, the Responses API makes it so."""
    server = serve(Responses)
    server.script(supervisor=[TO_EMAIL, "Nobody."], email=[find("Bob"), "Nobody."])
    start(server).ask("Who is Bob?")
    assert {tool.get("strict") for tool in server.received["email"][0].body["tools"]} == {False}


def test_ollama_drops_nothing_of_a_thread_that_outgrows_its_usual_context(serve, start):
    server = serve(Ollama)
    converse(server, start(server), LONG, LONG, LONG)
    assert tokens(server.received["supervisor"][-1].body) > 4096
    assert server.dropped == []


def test_a_thread_too_long_for_ollama_is_summarised_without_the_thoughts(serve, start):
    server = serve(Ollama)
    server.otherwise = "They spoke of chairs."
    converse(server, start(server, context_tokens=8000), *[LONG] * 5)
    last = server.received["supervisor"][-1]
    assert "They spoke of chairs." in last.text
    assert (THOUGHT in last.text, server.dropped) == (False, [])


def test_a_model_that_thinks_only_in_a_stream_serves_the_specialists_too(serve, start):
    server = serve(DashScope)
    server.script(supervisor=[TO_EMAIL, "Nobody."], email=[find("Bob"), "Nobody."])
    request = start(server, model="qwen3-32b").ask("Who is Bob?")
    assert (request.error, request.answer) == (None, "Nobody.")


def test_a_request_that_ollama_would_shorten_fails_instead(serve, start):
    server = serve(Ollama)
    server.otherwise = lambda asked: find("Bob" * 3000) if "send_email" in asked.tools else TO_EMAIL
    request = start(server, context_tokens=4096).ask(LONG)
    assert server.dropped == []
    assert "size of the context under Limits in Settings" in request.error
