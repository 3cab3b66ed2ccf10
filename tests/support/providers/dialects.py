"""The servers that speak Chat Completions in a way of their own."""

import re
import secrets
from itertools import pairwise

from tests.support.providers import gemini
from tests.support.providers.chat_completions import ChatCompletions, error
from tests.support.providers.script import Failure
from tests.support.providers.stand_in import Refusal, StandIn, halves


def _calling(messages):
    return [(index, each) for index, each in enumerate(messages) if each.get("tool_calls")]


def _this_turn(messages):
    """The messages with calls since the person last spoke."""
    start = max(index for index, each in enumerate(messages) if each["role"] == "user")
    return [(index, each) for index, each in _calling(messages) if index > start]


class _Lenient(ChatCompletions):
    ignores_unknown_fields = True
    endings = StandIn.endings | {Failure.FILTERED}


class GeminiCompatible(_Lenient):
    name = "gemini-compatible"
    models = gemini.Gemini.models
    base_path = "/v1beta/openai"
    request_fields = ChatCompletions.request_fields - {"store", "metadata", "prompt_cache_key"}
    departures = ("extra_content",)

    @classmethod
    def errors(cls):
        return {name: (status, [body]) for name, (status, body) in gemini.Gemini.errors().items()}

    @classmethod
    def error_events(cls):
        return gemini.Gemini.error_events()

    def invalid(self, message, code=None):
        return Refusal(400, [gemini.error(400, message)])

    def wrong_key(self, given):
        return Refusal(400, [gemini.WRONG_KEY])

    def check_dialect(self, asked, messages):
        def signature(call):
            return call.get("extra_content", {}).get("google", {}).get("thought_signature")

        for _, message in _calling(messages):
            for given in filter(None, map(signature, message["tool_calls"])):
                if not (self.made(asked.model, given) or given in gemini.DUMMY_SIGNATURES):
                    raise self.invalid(gemini.CORRUPTED)
        for _, message in _this_turn(messages):
            if not signature(message["tool_calls"][0]):
                raise self.invalid(gemini.UNSIGNED)

    def call_id(self, asked, call, index):
        return f"function-call-{secrets.randbits(63)}"

    def tool_calls(self, asked, reply):
        calls = super().tool_calls(asked, reply)
        for first in calls[:1]:
            first["extra_content"] = {"google": {"thought_signature": self.sign(asked)}}
        return calls

    def call_deltas(self, index, call):
        yield call  # whole, and with no index

    def finish_reason(self, asked, reply):
        reason = super().finish_reason(asked, reply)
        if reason == "content_filter":
            return "content_filter: PROHIBITED_CONTENT"
        return "stop" if asked.streamed and reason == "tool_calls" else reason

    def undo_departures(self, choice, message):
        if choice["finish_reason"]:
            choice["finish_reason"] = choice["finish_reason"].partition(":")[0]
        for call in choice.get("delta", {}).get("tool_calls", ()):
            call["index"] = 0


class _Thinking(_Lenient):
    """Thinks in `reasoning_content`, and cannot be made to call a tool meanwhile."""

    departures = ("reasoning_content",)
    not_forced: str

    def __init__(self):
        super().__init__()
        self.reasons = {}  # by the id of a call, the thought that led to it

    def thoughts(self, asked, reply):
        thought = self.think(asked)
        self.reasons |= {each.id: thought for each in reply.calls}
        return [{"reasoning_content": piece} for piece in halves(thought)]

    def check_dialect(self, asked, messages):
        if asked.forced:
            raise self.invalid(self.not_forced)


class DeepSeek(_Thinking):
    name = "deepseek"
    models = ("deepseek-v4-pro", "deepseek-v4-flash")
    not_forced = "Thinking mode does not support this tool_choice"

    @classmethod
    def errors(cls):
        context = (
            "This model's maximum context length is 131072 tokens. However, you requested "
            "140000 tokens. Please reduce the length of the messages or completion."
        )
        return super().errors() | {
            Failure.NO_CREDIT: (402, error("Insufficient Balance", "invalid_request_error")),
            Failure.FULL_CONTEXT: (400, error(context, "invalid_request_error")),
        }

    def call_id(self, asked, call, index):
        return f"call_{index:02}_{secrets.token_hex(12)}"

    def check_dialect(self, asked, messages):
        super().check_dialect(asked, messages)
        for _, message in _this_turn(messages):
            given, own = message.get("reasoning_content"), message["tool_calls"][0]["id"]
            altered = self.made(asked.model, self.reasons.get(own)) and given != self.reasons[own]
            if given is None or altered:
                raise self.invalid(
                    "The `reasoning_content` in the thinking mode must be passed back to the API."
                )


class Kimi(_Thinking):
    name = "kimi"
    models = ("kimi-k2.6", "kimi-k2.5")
    not_forced = "tool_choice 'required' is incompatible with thinking enabled"

    @classmethod
    def errors(cls):
        credit = "Your account is suspended due to insufficient balance, please recharge it."
        context = "Invalid request: Your request exceeded model token limit: 262144"
        return super().errors() | {
            Failure.NO_CREDIT: (429, error(credit, kind="exceeded_current_quota_error")),
            Failure.FULL_CONTEXT: (400, error(context)),
        }

    def call_id(self, asked, call, index):
        return f"functions.{call.name}:{len(asked.calls) + index}"

    def check_dialect(self, asked, messages):
        super().check_dialect(asked, messages)
        for index, message in _calling(messages):
            if not message.get("reasoning_content"):
                raise self.invalid(
                    "thinking is enabled but reasoning_content is missing in assistant tool call "
                    f"message at index {index}"
                )


class DashScope(_Thinking):
    name = "dashscope"
    models = ("qwen3.6-plus", "qwen3.6-flash", "qwen3-32b")
    base_path = "/compatible-mode/v1"
    endings = StandIn.endings
    not_forced = (
        "<400> InternalError.Algo.InvalidParameter: The tool_choice parameter does not support "
        "being set to required or object in thinking mode"
    )

    @classmethod
    def errors(cls):
        credit = "Access denied, please make sure your account is in good standing."
        context = (
            "<400> InternalError.Algo.InvalidParameter: Range of input length should be [1, 129024]"
        )
        filtered = "Output data may contain inappropriate content."
        return super().errors() | {
            Failure.NO_CREDIT: (400, error(credit, "Arrearage", "Arrearage")),
            Failure.FULL_CONTEXT: (400, error(context, "invalid_parameter_error")),
            Failure.FILTERED: (400, error(filtered, "data_inspection_failed")),
        }

    def check_dialect(self, asked, messages):
        super().check_dialect(asked, messages)
        if asked.model == "qwen3-32b" and not asked.streamed:  # as with all of its open models
            raise self.invalid(
                "parameter.enable_thinking must be set to false for non-streaming calls"
            )

    def call_id(self, asked, call, index):
        return f"call_{secrets.token_hex(12)}"

    def call_deltas(self, index, call):
        for delta in super().call_deltas(index, call):
            yield {"id": "", "type": "function"} | delta


class Mistral(ChatCompletions):
    name = "mistral"
    models = ("magistral-medium-latest", "magistral-small-latest")
    endings = StandIn.endings
    part_types = ("text", "thinking")
    request_fields = frozenset(
        {"model", "messages", "stream", "tools", "tool_choice", "parallel_tool_calls", "stop"}
        | {"temperature", "top_p", "max_tokens", "random_seed", "response_format", "n"}
        | {"presence_penalty", "frequency_penalty", "prompt_mode", "reasoning_effort"}
    )

    @classmethod
    def errors(cls):
        context = (
            "Prompt contains 140000 tokens, too large for model with 131072 maximum context length"
        )
        return {
            Failure.FULL_CONTEXT: (400, cls._error(context, "3051")),
            Failure.RATE_LIMITED: (429, cls._error("Rate limit exceeded", "1300", "rate_limited")),
            Failure.OVERLOADED: (503, cls._error("Service unavailable.", "3800", "internal_error")),
        }

    @classmethod
    def error_events(cls):
        return {}

    @staticmethod
    def _error(message, code=None, kind="invalid_request_error"):
        return {"object": "error", "message": message, "type": kind, "param": None, "code": code}

    def invalid(self, message, code=None):
        return Refusal(400, self._error(message, code))

    def wrong_key(self, given):
        return Refusal(401, {"detail": "Unauthorized"})

    def only(self, known, given, where):
        extra = {"type": "extra_forbidden", "msg": "Extra inputs are not permitted"}
        place = ["body", *re.findall(r"\w+", where)]
        if detail := [extra | {"loc": [*place, name]} for name in given if name not in known]:
            raise Refusal(422, self._error({"detail": detail}))

    def check_dialect(self, asked, messages):
        for call in asked.calls:
            if not re.fullmatch(r"[a-zA-Z0-9]{9}", call.id):
                raise self.invalid(
                    f"Tool call id was {call.id} but must be a-z, A-Z, 0-9, with a length of 9."
                )
        for before, message in pairwise(messages):
            if (before["role"], message["role"]) == ("tool", "user"):
                raise self.invalid("Unexpected role 'user' after role 'tool'", "3230")
            if message["role"] == "assistant" and not (
                message.get("content") or message.get("tool_calls")
            ):
                raise self.invalid("Assistant message must have either content or tool_calls.")
            for part in message["content"] if isinstance(message.get("content"), list) else ():
                if not isinstance(part.get("thinking", []), list):
                    raise Refusal(422, self._error("A thinking chunk holds a list of chunks."))
        if messages[-1]["role"] == "assistant":
            raise self.invalid("Expected last role User or Tool but got assistant", "3230")

    def call_id(self, asked, call, index):
        return secrets.token_hex(5)[:9]

    def thoughts(self, asked, reply):
        return [{"content": [self._thinking(piece)]} for piece in halves(self.think(asked))]

    def _thinking(self, text):
        return {"type": "thinking", "thinking": [{"type": "text", "text": text}]}

    def message(self, thoughts, text):
        thought = "".join(each["content"][0]["thinking"][0]["text"] for each in thoughts)
        said = [{"type": "text", "text": text}] if text else []
        return {"content": [self._thinking(thought), *said]}

    def call_deltas(self, index, call):
        yield {"id": call["id"], "function": call["function"], "index": index}

    def last_chunks(self, asked, finish_reason):
        yield self.chunk(asked, {"content": ""}, finish_reason) | self.usage(asked)

    def undo_departures(self, choice, message):
        if isinstance(message.get("content"), list):
            message["content"] = ""


class OpenRouter(_Lenient):
    name = "openrouter"
    models = ("anthropic/claude-sonnet-4.6", "google/gemini-3-pro-preview")
    base_path = "/api/v1"
    keep_alive = b": OPENROUTER PROCESSING\n\n"
    opening = b"\n         \n\n         \n"
    endings = ChatCompletions.endings
    request_fields = ChatCompletions.request_fields | {"reasoning", "provider", "usage"}
    departures = ("reasoning", "reasoning_details")

    def __init__(self):
        super().__init__()
        self._details = {}  # by the id of a call, the thought and the signature before it

    @classmethod
    def errors(cls):
        messages = {
            Failure.NO_CREDIT: (402, "Insufficient credits. Add more to go on."),
            Failure.FULL_CONTEXT: (
                400,
                "This endpoint's maximum context length is 200000 tokens. However, you requested "
                "about 240000 tokens.",
            ),
            Failure.RATE_LIMITED: (429, "Rate limit exceeded"),
            Failure.OVERLOADED: (502, "Provider returned error"),
        }
        return {
            name: (code, {"error": {"code": code, "message": message}})
            for name, (code, message) in messages.items()
        }

    @classmethod
    def error_events(cls):
        choice = {"index": 0, "delta": {"content": ""}, "finish_reason": "error"}
        chunk = {
            "id": "gen-1",
            "object": "chat.completion.chunk",
            "created": 1,
            "choices": [choice],
        }
        return {
            Failure.OVERLOADED_INSIDE: chunk | cls.errors()[Failure.OVERLOADED][1],
            Failure.NO_CREDIT_INSIDE: chunk | cls.errors()[Failure.NO_CREDIT][1],
        }

    def plain_error(self, failure):
        return 200, super().plain_error(failure)[1]

    def invalid(self, message, code=None):
        return Refusal(400, {"error": {"code": 400, "message": message}})

    def wrong_key(self, given):
        return Refusal(401, {"error": {"code": 401, "message": "User not found."}})

    def frame(self, event):
        return self.keep_alive + b"\n" + super().frame(event)

    def check_dialect(self, asked, messages):
        for message in messages:
            details = message.get("reasoning_details") or ()
            given = tuple(
                "".join(d.get(key) or "" for d in details) for key in ("text", "signature")
            )
            if details and not all(self.made(asked.model, each) for each in given):
                raise self.invalid("Invalid `signature` in `thinking` block")
            if any(each.get("format") != "anthropic-claude-v1" for each in details):
                raise self.invalid("Invalid `format` in reasoning_details")
        for _, message in _this_turn(messages):
            own = self.made(asked.model, self._details.get(message["tool_calls"][0]["id"]))
            if own and not message.get("reasoning_details"):
                raise self.invalid("Reasoning details must be preserved in each request.")

    def call_id(self, asked, call, index):
        return f"toolu_vrtx_{secrets.token_hex(12)}"

    def thoughts(self, asked, reply):
        signature = self.sign(asked)
        self._details |= {each.id: signature for each in reply.calls}
        detail = {"type": "reasoning.text", "format": "anthropic-claude-v1", "index": 0}
        deltas = [
            {"reasoning": piece, "reasoning_details": [detail | {"text": piece}]}
            for piece in halves(self.think(asked))
        ]
        return [*deltas, {"reasoning_details": [detail | {"signature": signature}]}]

    def message(self, thoughts, text):
        message = super().message(thoughts, text)
        signed = message["reasoning_details"][-1]
        return message | {"reasoning_details": [signed | {"text": message["reasoning"]}]}

    def last_chunks(self, asked, finish_reason):
        # The chunk with the usage says again why the reply ended.
        yield self.chunk(asked, {"content": ""}, finish_reason)
        yield self.chunk(asked, {"content": ""}, finish_reason) | self.usage(asked)


class ThinkTags(_Lenient):
    """A local server with no parser for its model's thoughts, and one id for every call."""

    name = "think-tags"
    models = ("qwen3-14b", "smollm3-3b")
    endings = StandIn.endings

    @classmethod
    def errors(cls):
        context = "the request exceeds the available context size, try increasing it"
        return {
            Failure.FULL_CONTEXT: (400, error(context, 400, "exceed_context_size_error")),
            Failure.OVERLOADED: (503, error("Loading model", 503, "unavailable_error")),
        }

    def call_id(self, asked, call, index):
        return f"call_{index}"

    def thoughts(self, asked, reply):
        pieces = ["<thi", "nk>\n", *halves(self.think(asked)), "\n</th", "ink>\n\n"]
        return [{"content": piece} for piece in pieces]
