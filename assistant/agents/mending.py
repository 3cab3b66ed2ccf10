"""Making one model's answer fit for the graph, and for the next model that reads it."""

from langchain_core.messages import AIMessage, AnyMessage, ToolCall

from assistant.ledger.records import new_id

_AUTHOR = "written_by"


def mend(message: AIMessage, model: str | None) -> None:
    """Small model servers cut corners that would otherwise end a turn without a word."""
    # With a reused id, the message would replace the earlier one in the graph's state.
    message.id = new_id("msg")
    # A call whose arguments are not JSON goes on without any, and is sent back as a bad call.
    message.tool_calls += [
        ToolCall(name=call["name"] or "unnamed", args={}, id=call["id"], type="tool_call")
        for call in message.invalid_tool_calls
    ]
    message.invalid_tool_calls = []
    for call in message.tool_calls:
        call["id"] = call["id"] or new_id("call")
    message.response_metadata[_AUTHOR] = model


def readable_by(model: str | None, message: AnyMessage) -> AnyMessage:
    """An answer can hold blocks, such as sealed reasoning, that any other model would refuse."""
    foreign = message.response_metadata.get(_AUTHOR) != model
    if foreign and isinstance(message, AIMessage) and isinstance(message.content, list):
        return AIMessage(str(message.text), tool_calls=message.tool_calls, name=message.name)
    return message
