"""What an agent is told of the person, the conversation and the time.

What changes least comes first, and the time of day last, so that a provider's cache holds a
thread's history from one request to the next.
"""

import calendar
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, AnyMessage, HumanMessage, SystemMessage

from assistant import untrusted
from assistant.accounts import Accounts
from assistant.accounts.uploads import size_in_words
from assistant.agents import facts, prompts, reports, tool_schemas
from assistant.agents.gate import Middleware, ModelHandler
from assistant.agents.tool_use import MAY_CALL, hint
from assistant.dates import describe_time
from assistant.ledger.records import File, Request
from assistant.owner import Owner
from assistant.service import Service
from assistant.service.requests.state import answer_outdated
from assistant.service.requests.turn import Turn

MAX_EARLIER_FILES = 20

_EARLIER = "(This conversation began earlier.)"
_BEYOND = {"mail": "read or write mail", "calendar": "see or change the calendar"}
_OUTDATED = "Your answer to it was written before some of this happened. Go by these facts."


class Briefing(Middleware):
    """Tells every agent whom it works for, and what the features have to say."""

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any]:
        turn, (*earlier, last) = request.runtime.context, request.messages
        person = about(_person(turn.service.accounts)) + _accounts(turn.service.accounts)
        parts = [request.system_prompt, person, turn.instructions]
        tools, actions = set(map(tool_schemas.name_of, request.tools)), [*turn.actions().values()]
        for feature in turn.service.features:
            if advice := feature.advice(tools, actions):
                last = last.model_copy(update={"content": facts.added(last.text, advice)})
        system = SystemMessage("\n\n".join(filter(None, parts)))
        return handler(request.override(system_message=system, messages=[*earlier, last]))


def instructions(service: Service) -> str:
    """For the end of every system prompt. What the features would add is the owner's alone."""
    if not (delegate := service.delegate):
        return service.instructions()
    grant = delegate.grant
    account = f" of the account {grant.account}" if grant.account else ""
    return prompts.read("delegate").format(
        name=untrusted.defused(delegate.name),
        scope=f"the {' and the '.join(grant.areas)}{account}",
        beyond="".join(f"{it}, " for area, it in _BEYOND.items() if area not in grant.areas),
    )


def about(owner: Owner) -> str:
    hours = owner.hours
    days = ", ".join(calendar.day_abbr[day] for day in sorted(hours.weekdays))
    name = f"The person's name: {owner.name}\n" * bool(owner.name)
    signature = "Their signature is added to their mail for you.\n" * bool(owner.signature)
    return (
        f"{name}{signature}"
        f"The person's own addresses: {', '.join([owner.email, *owner.aliases])}\n"
        f"Working hours: {hours.start:%H:%M}–{hours.end:%H:%M}, {days}\n"
        f"Time zone: {owner.zone.key}"
    )


def _person(accounts: Accounts) -> Owner:
    """An unused first account has only a placeholder for an address, which nothing should go to."""
    if not accounts.several:
        return accounts.owner
    email, *aliases = (address for it in accounts.in_use for address in it.owner.addresses)
    return replace(accounts.in_use[0].owner, email=email, aliases=tuple(aliases))


def _accounts(accounts: Accounts) -> str:
    if not accounts.several:
        return ""
    each = (f"{it.name} ({', '.join(it.owner.addresses)})" for it in accounts.in_use)
    return f"\nTheir accounts, which every lookup spans: {'; '.join(each)}"


def conversation(turn: Turn, *remarks: str) -> list[AnyMessage]:
    """For the agent that speaks to the person: the thread so far, then the request."""
    text = untrusted.defused(turn.request.prompt) + _files(turn)
    request = _with_time(turn, f"{text}\n\n{facts.stated(remarks)}" if remarks else text, MAY_CALL)
    return [*_history(turn), HumanMessage(request, id=turn.request.id)]


def task(turn: Turn, instruction: str, *hints: str, with_conversation: bool) -> list[AnyMessage]:
    """For an agent that is called. The person's own words keep what a paraphrase may lose."""
    if not with_conversation:
        return [HumanMessage(_with_time(turn, instruction, *hints))]
    said = untrusted.defused(turn.request.prompt)
    if said.strip(" .") != instruction.strip(" ."):
        instruction += f"\n\nThat is your task. For context only, the person said: {said}"
    return [*_history(turn), HumanMessage(_with_time(turn, instruction + _files(turn), *hints))]


def exchange(turn: Turn, request: Request) -> str:
    """An earlier request and what came of it, as one text, which is to be wrapped as untrusted."""
    return f"Person: {facts.without_tags(_retold(turn, request))}\nAssistant: {_answer(request)}"


def _files(turn: Turn) -> str:
    """The thread's latest, also of requests that are no longer retold."""
    own, earlier = turn.request.files, []
    if turn.earlier or turn.summary:
        with turn.service.ledger.read() as tx:
            earlier = [each for each in tx.requests.files_before(turn.request) if each not in own]
    lines = _listed("Files that came with this request:", own)
    lines += _listed("Files that came earlier in this conversation:", earlier[-MAX_EARLIER_FILES:])
    if len(earlier) > MAX_EARLIER_FILES:
        lines.append("Older files are not listed.")
    return f"\n\n{facts.stated(lines)}" if lines else ""


def _listed(heading: str, files: Sequence[File]) -> list[str]:
    names = "\n".join(f"- {it.name} ({size_in_words(it.size)}) [{it.id}]" for it in files)
    return [heading, untrusted.wrapped(names, len(names))] if files else []


def _history(turn: Turn) -> list[AnyMessage]:
    messages: list[AnyMessage] = []
    if turn.summary:
        # The summary is never put in the person's mouth. Many servers want the person to begin.
        outcomes, notes = facts.split(turn.summary)
        messages += [HumanMessage(f"{_EARLIER}\n{outcomes}".strip()), AIMessage(notes)]
    for request in turn.earlier:
        messages += [HumanMessage(_retold(turn, request)), AIMessage(_answer(request))]
    return messages


def _retold(turn: Turn, request: Request) -> str:
    lines = [f"Asked on {describe_time(turn.service.local(request.created_at))}."]
    lines += [f"Files that came with it: {len(request.files)}."] if request.files else []
    lines += ["What has come of it:"] if request.actions else [reports.NO_ACTION]
    lines += [f"{reports.outcome(turn, each)} {reports.contents(each)}" for each in request.actions]
    lines += [_OUTDATED] if answer_outdated(request) else []
    stated = [facts.stated(lines), *reports.results(request.actions)]
    return "\n".join([untrusted.defused(request.prompt), "", *stated])


def _answer(request: Request) -> str:
    return untrusted.defused(request.answer or f"(No answer. The request is {request.status}.)")


def _with_time(turn: Turn, text: str, *hints: str) -> str:
    feature = turn.service.feature_behind(turn.origin)
    told = [feature.briefing] if feature and feature.briefing else []
    note = " ".join([*told, *hints, f"Current time: {describe_time(turn.anchor)}"])
    return text + hint(note)
