"""Reading a model's answer through LangChain, and judging whether it can be used."""

from contextlib import aclosing
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.messages import AIMessage, AIMessageChunk

from assistant.agents.models.call import Call, Json
from assistant.agents.models.failures import Cause, Fault
from assistant.agents.models.history import as_written

MAX_ANSWER = 400_000  # characters of text, thoughts and arguments

# By LangChain's name for the ending where it has one, or else by the server's.
_BAD_ENDINGS = {
    "length": Cause.CUT_OFF,
    "model_length": Cause.CUT_OFF,
    "incomplete": Cause.CUT_OFF,
    "context_exceeded": Cause.CONTEXT_FULL,
    "content_filter": Cause.FILTERED,
    "sensitive": Cause.FILTERED,
    "SAFETY": Cause.FILTERED,
    "PROHIBITED_CONTENT": Cause.FILTERED,
    "BLOCKLIST": Cause.FILTERED,
    "refusal": Cause.REFUSED,
    "error": Cause.FAILING,
    "insufficient_system_resource": Cause.FAILING,
    "abort": Cause.BROKE_OFF,
}
_ENDING_FIELDS = ("reason", "finish_reason", "normalized_finish_reason", "done_reason", "status")
_TAGS = ("think", "thinking", "thought")
# A server's template may have put the opening tag at the end of the prompt.
_LONE_END = "</think>\n"


async def answer_of(chat: BaseChatModel, call: Call, **options: Any) -> AIMessage:
    if not call.streams:
        return await chat.ainvoke(call.messages, **options)
    chunks, text, size = [], "", 0
    stream: Any = chat.astream(call.messages, **options)
    async with aclosing(stream):
        async for chunk in stream:
            chunks.append(chunk)
            check_size(size := size + _size(chunk))
            if call.listener:
                call.listener(text := text + chunk.text)
    return _joined(chunks)


def _joined(chunks: list[AIMessageChunk]) -> AIMessage:
    whole = chunks[0] + chunks[1:]
    answer = AIMessage(
        whole.content,
        additional_kwargs=whole.additional_kwargs,
        response_metadata=whole.response_metadata,
        usage_metadata=whole.usage_metadata,
        tool_calls=list(map(as_written, whole.tool_call_chunks)),
    )
    if not (set(_endings(answer)) - {"in_progress"} or _blocked(answer)):
        raise Fault(Cause.BROKE_OFF)
    return answer


def checked(answer: AIMessage, *, thinks_in_text: bool) -> AIMessage:
    """The answer with no thoughts in its text, if it is a whole one."""
    check_size(_size(answer))
    if thinks_in_text and (text := without_thoughts(answer.text)) != answer.text:
        others = [each for each in _blocks(answer) if each.get("type") != "text"]
        answer.content = [*others, {"type": "text", "text": text}] if others else text
    if fault := _fault_in(answer):
        fault.answer = answer
        raise fault
    return answer


def _fault_in(answer: AIMessage) -> Fault | None:
    if blocked := _blocked(answer):
        return Fault(Cause.FILTERED, blocked)
    for holder in (answer.additional_kwargs, *_blocks(answer)):
        if holder.get("refusal"):
            return Fault(Cause.REFUSED, str(holder["refusal"]))
    for ending in _endings(answer):
        if cause := _BAD_ENDINGS.get(ending.partition(":")[0]):
            return Fault(cause, f"It ended with {_endings(answer)[0]}.")
    # Compatible servers have many words for a good ending, but Google has many for a bad one.
    if answer.response_metadata.get("model_provider") == "google_genai":
        ending = answer.response_metadata.get("finish_reason", "STOP")
        if ending != "STOP":
            return Fault(Cause.UNFINISHED, f"It ended with {ending}.")
    if not (answer.text.strip() or answer.tool_calls or answer.invalid_tool_calls):
        return Fault(Cause.EMPTY)
    return None


def _blocks(answer: AIMessage) -> list[Json]:
    return [each for each in answer.content if isinstance(each, dict)]


def _endings(answer: AIMessage) -> list[str]:
    fields = answer.response_metadata | (answer.response_metadata.get("incomplete_details") or {})
    return [str(fields[name]) for name in _ENDING_FIELDS if fields.get(name)]


def _blocked(answer: AIMessage) -> str:
    """Google gives no answer at all to a prompt that its filter stops."""
    reason = (answer.response_metadata.get("prompt_feedback") or {}).get("block_reason")
    return f"The prompt was blocked: {getattr(reason, 'value', reason)}." if reason else ""


def check_size(characters: int) -> None:
    if characters > MAX_ANSWER:
        raise Fault(Cause.TOO_LARGE, f"The limit is {MAX_ANSWER:,} characters.")


def characters_in(value: object) -> int:
    """Labels are left out, since a stream repeats them with every piece."""
    if isinstance(value, dict):
        labels = ("type", "id", "role", "format")
        return sum(characters_in(each) for name, each in value.items() if name not in labels)
    if isinstance(value, list):
        return sum(map(characters_in, value))
    return len(value) if isinstance(value, str) else 0


def _size(answer: AIMessage) -> int:
    calls = getattr(answer, "tool_call_chunks", [*answer.tool_calls, *answer.invalid_tool_calls])
    # Most providers have the arguments in the content as well.
    return max(
        characters_in([answer.content, answer.additional_kwargs]),
        len(answer.text) + characters_in(calls),
    )


def without_thoughts(text: str) -> str:
    """Some models write their thoughts in front of the answer."""
    start = text.lstrip()
    for tag in _TAGS:
        if start.startswith(f"<{tag}>"):
            return without_thoughts(start.partition(f"</{tag}>")[2].lstrip())
    thoughts, end, answer = text.partition(_LONE_END)
    return answer.lstrip() if end and "<think>" not in thoughts else text


def fit_to_show(so_far: str) -> str:
    """What may yet turn out to be an opening tag is held back."""
    text = without_thoughts(so_far)
    return "" if any(f"<{tag}>".startswith(text.lstrip()) for tag in _TAGS) else text
