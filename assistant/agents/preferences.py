"""Telling every agent the owner's preferences, and inviting a new one after a correction."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage
from langchain_core.tools import BaseTool

from assistant.actions.remember import Remember
from assistant.agents.gate import Middleware
from assistant.service.turn import Turn


class Preferences(Middleware):
    def wrap_model_call(
        self,
        request: ModelRequest[Turn],
        handler: Callable[[ModelRequest[Turn]], ModelResponse[Any]],
    ) -> ModelResponse[Any]:
        turn = request.runtime.context
        added = [turn.preferences] if turn.preferences else []
        offered = {tool.name for tool in request.tools if isinstance(tool, BaseTool)}
        if Remember.tool in offered and _was_corrected(turn):
            added += [files("assistant.agents").joinpath("prompts/suggest.txt").read_text("utf-8")]
        if added:
            prompt = "\n\n".join(part.strip() for part in [request.system_prompt or "", *added])
            request = request.override(system_message=SystemMessage(f"{prompt}\n"))
        return handler(request)


def _was_corrected(turn: Turn) -> bool:
    """Since the last suggestion, so that one correction is not suggested twice."""
    for action in reversed(turn.actions().values()):
        if action.tool == Remember.tool:
            return False
        if action.edited or action.changes_wanted:
            return True
    return False
