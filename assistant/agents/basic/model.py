"""The parser behind the chat-model interface, playing the supervisor and the specialists."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from langchain_core.language_models import BaseChatModel, LanguageModelInput
from langchain_core.messages import AIMessage, BaseMessage, ToolCall, ToolMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_core.runnables import Runnable

from assistant import untrusted
from assistant.actions.mail.send_email import SendEmail
from assistant.agents import facts, tool_schemas
from assistant.agents.answers import FINDINGS, without_ids
from assistant.agents.basic.clause import Call, NotUnderstood
from assistant.agents.basic.parser import interpret
from assistant.agents.basic.undoing import to_take_back
from assistant.agents.gate import current_turn
from assistant.agents.lookups.calendar_words import HOW_TO_ANSWER
from assistant.agents.models.failures import Cause, ModelFailed
from assistant.agents.reports import without_absences
from assistant.agents.runs import artifacts, rounds_of
from assistant.agents.taking_back import IN_PLAIN_WORDS
from assistant.agents.tool_use import without_hint
from assistant.service.delegates import retelling
from assistant.team import SUPERVISOR, granting
from assistant.team.loading import built_in_team
from assistant.team.tool_names import TAKE_BACK

ABILITIES = """\
No language model is connected, so I am in basic mode and understand requests such as:
- Schedule a design review next Tuesday at 2pm with bob@example.com
- Email bob@example.com saying the mockups are ready
- What's on my calendar tomorrow?
- When am I free on Friday?
- Undo that
For anything else, connect a model: open Settings, or run `countersign setup`.\
"""

_SENDS_FILES = re.compile(
    r"\A\s*(please )?(send|e?-?mail) "
    r"(it|them|this|these|the)( attached)?( (file|attachment)s?)? to ",
    re.IGNORECASE,
)
_ONLY_ATTACHES = "In basic mode, a file can only be attached to a mail."
_BEYOND_THE_GRANT = "You can ask only about the {}, so nothing was proposed."
_HOW_TO_ANSWER = "To answer or apply one, open its mail or the Agenda."
_NEEDS_MODEL = "This needs a language model. Connect one under Model in Settings, then retry."

_HANDLED_BY = {
    tool: name
    for name, agent in built_in_team().agents.items()
    if name != SUPERVISOR
    for tool in agent.tools
}


class BasicModel(BaseChatModel):
    @property
    def _llm_type(self) -> str:
        return "countersign-basic"

    def bind_tools(
        self, tools: Sequence[Any], **kwargs: Any
    ) -> Runnable[LanguageModelInput, AIMessage]:
        return self.bind(offered=set(map(tool_schemas.name_of, tools)))

    def _generate(
        self,
        messages: list[BaseMessage],
        stop: list[str] | None = None,
        run_manager: Any = None,
        **kwargs: Any,
    ) -> ChatResult:
        supervising = not kwargs["offered"].isdisjoint(_HANDLED_BY.values())
        reply = _supervise(messages, kwargs["offered"]) if supervising else _specialise(messages)
        return ChatResult(generations=[ChatGeneration(message=reply)])


def _supervise(messages: list[BaseMessage], offered: set[str]) -> AIMessage:
    if done := rounds_of(messages):
        if taken_back := artifacts(done[-1].results, IN_PLAIN_WORDS):
            return AIMessage(taken_back[0]["text"])
        if done[-1].results[0].name == TAKE_BACK:  # it was refused
            return AIMessage(done[-1].results[0].text)
        told = (facts.split(result.text)[1] for result in done[-1].results)
        return AIMessage("\n".join(each.partition(f"\n\n{FINDINGS}")[0].strip() for each in told))
    turn = current_turn()
    if TAKE_BACK in offered and (what := to_take_back(turn.request.text)) is not None:
        return _calling(Call(TAKE_BACK, {"what": what}))
    hours = turn.service.accounts.owner.hours
    files = [each.id for each in turn.request.files]
    text = _SENDS_FILES.sub("Email ", turn.request.text) if files else turn.request.text
    try:
        calls = interpret(text, turn.anchor, hours.weekdays, hours)
    except NotUnderstood as doubt:
        return AIMessage(f"{doubt} Nothing was proposed.\n\n{ABILITIES}")
    grant = turn.service.delegate and turn.service.delegate.grant
    if grant and not all(granting.allows(grant.areas, each.tool) for each in calls):
        return AIMessage(_BEYOND_THE_GRANT.format(" and the ".join(grant.areas)))
    if files:
        if not (mails := [each for each in calls if each.tool == SendEmail.tool]):
            return AIMessage(f"{_ONLY_ATTACHES} Nothing was proposed.\n\n{ABILITIES}")
        calls = [
            Call(each.tool, {**each.args, "attachments": files}) if each in mails else each
            for each in calls
        ]
    # Each call travels as JSON, so that the person's words are never parsed a second time.
    return _calling(*(Call(_HANDLED_BY[c.tool], {"request": json.dumps(asdict(c))}) for c in calls))


def _specialise(messages: list[BaseMessage]) -> AIMessage:
    last = messages[-1]
    if not isinstance(last, ToolMessage):
        try:
            call, _ = json.JSONDecoder().raw_decode(last.text)
        except json.JSONDecodeError:  # a task in words, from triage or from a model that has gone
            raise ModelFailed(Cause.UNREACHABLE, _NEEDS_MODEL) from None
        return _calling(Call(**call))
    turn = current_turn()
    proposed = {about["id"] for about in artifacts([last], "action")}
    if action := next((each for each in turn.actions().values() if each.id in proposed), None):
        return AIMessage(retelling.line(turn.service, action))
    text = without_absences(without_hint(last.text)).replace(HOW_TO_ANSWER, _HOW_TO_ANSWER)
    return AIMessage(without_ids(untrusted.unwrapped(text)))


def _calling(*calls: Call) -> AIMessage:
    return AIMessage("", tool_calls=[ToolCall(name=c.tool, args=c.args, id=None) for c in calls])
