"""Telling every agent whom it works for, and inviting a new preference after a correction."""

from collections.abc import Callable
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage

from assistant.agents import briefing, facts, prompts, tool_schemas
from assistant.agents.gate import Middleware
from assistant.features.preferences.remember import Remember
from assistant.service.requests.turn import Turn

Handler = Callable[[ModelRequest[Turn]], ModelResponse[Any]]


class AboutThePerson(Middleware):
    def wrap_model_call(self, request: ModelRequest[Turn], handler: Handler) -> ModelResponse[Any]:
        turn = request.runtime.context
        about = briefing.about(turn.service.accounts.owner)
        prompt = "\n\n".join(filter(None, [request.system_prompt, about, turn.preferences]))
        return handler(request.override(system_message=SystemMessage(prompt)))


class InviteAPreference(Middleware):
    """It goes into the last message, so that all before that stays in the provider's cache."""

    def wrap_model_call(self, request: ModelRequest[Turn], handler: Handler) -> ModelResponse[Any]:
        offered = map(tool_schemas.name_of, request.tools)
        if Remember.tool in offered and _was_corrected(request.runtime.context):
            *earlier, last = request.messages
            text = facts.added(last.text, prompts.read("suggest"))
            invited = last.model_copy(update={"content": text})
            request = request.override(messages=[*earlier, invited])
        return handler(request)


def _was_corrected(turn: Turn) -> bool:
    """Since the last suggestion, so that one correction is not suggested twice."""
    for action in reversed(turn.actions().values()):
        if action.tool == Remember.tool:
            return False
        if action.edited or action.changes_wanted:
            return True
    return False
