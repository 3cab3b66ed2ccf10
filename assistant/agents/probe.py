"""Doing what a request does, to see that a model can: a streamed call, its result, the answer."""

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage, ToolMessage
from pydantic import BaseModel, ConfigDict, ValidationError

from assistant.agents.models import Model
from assistant.agents.models.failures import ModelFailed
from assistant.errors import Refusal

_INSTRUCTIONS = "You help with a calendar. Use the tool once, and then answer in one sentence."
_REQUEST = "Use the tool to list my events from 2030-01-07 to 2030-01-09."
_RESULT = "There is one event: Dentist, on 2030-01-08 at 09:00."


class _ListEvents(BaseModel):
    """List the events in a period."""

    model_config = ConfigDict(title="list_events")

    start: str
    end: str


def probe(model: Model) -> None:
    messages: list[BaseMessage] = [SystemMessage(_INSTRUCTIONS), HumanMessage(_REQUEST)]
    # The call is not forced, because nothing forces the supervisor's either.
    reply = _ask(model, messages)
    _check_call(reply)
    results = [
        ToolMessage(_RESULT, tool_call_id=call["id"], name=call["name"])
        for call in reply.tool_calls
    ]
    if _ask(model, [*messages, reply, *results]).tool_calls:
        raise _unfit("Given the tool's result, the model called it again and did not answer.")


def _ask(model: Model, messages: list[BaseMessage]) -> AIMessage:
    tools = [_ListEvents.model_json_schema()]
    try:
        return model.bind_tools(tools).invoke(messages)
    except ModelFailed as failure:
        raise Refusal(str(failure), code="model_failed") from None


def _check_call(reply: AIMessage) -> None:
    if not reply.tool_calls:
        raise _unfit("The model answered in words and did not call the tool.")
    try:
        call = next(call for call in reply.tool_calls if call["name"] == "list_events")
        _ListEvents.model_validate(call["args"])
    except (StopIteration, ValidationError):
        raise _unfit("The model's call of the tool cannot be used.") from None


def _unfit(cause: str) -> Refusal:
    fix = "Choose a model that can call tools, and check that its server has tool calling on."
    return Refusal(f"{cause} {fix}", code="model_failed")
