"""One real call, to see whether a model can call a tool."""

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, ConfigDict, ValidationError

from assistant.agents import models
from assistant.errors import Refusal

_REQUEST = "Use the tool to list my events from 2030-01-07 to 2030-01-09."
_FIX = "Choose a model that can call tools, and check that its server has tool calling on."


class _ListEvents(BaseModel):
    """List the events in a period."""

    model_config = ConfigDict(title="list_events")

    start: str
    end: str


def probe(model: BaseChatModel) -> None:
    try:
        reply = model.bind_tools([_ListEvents.model_json_schema()]).invoke(_REQUEST)
    except Exception as error:
        raise Refusal(models.explain(error, model)) from None
    if not (reply.tool_calls or reply.invalid_tool_calls):
        raise Refusal(f"The model answered in words and did not call the tool. {_FIX}")
    try:
        call = next(call for call in reply.tool_calls if call["name"] == "list_events")
        _ListEvents.model_validate(call["args"])
    except (StopIteration, ValidationError):
        raise Refusal(f"The model's call of the tool cannot be used. {_FIX}") from None
