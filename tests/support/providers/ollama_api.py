"""Ollama's own API, which makes a prompt fit its context and does not say so."""

import json

from ollama import ChatResponse, ListResponse

from assistant.team.providers import Provider
from tests.support.providers.script import Asked, Call, Failure, Turn
from tests.support.providers.stand_in import Refusal, StandIn, arguments, halves, tokens

USUAL_CONTEXT = 4096


class Ollama(StandIn):
    name = "ollama"
    provider = Provider.OLLAMA
    models = ("qwen3:14b", "smollm3:3b")
    stream_type = "application/x-ndjson"

    def __init__(self):
        super().__init__()
        self.dropped = []  # the messages that the model never saw
        # Ollama has no keep-alive. A model that is stuck gives lines with nothing in them.
        self.keep_alive = self.frame(_line(self.model))

    @classmethod
    def errors(cls):
        return {
            Failure.FULL_CONTEXT: (400, {"error": "the input length exceeds the context length"}),
            Failure.OVERLOADED: (503, {"error": "server busy, please try again."}),
        }

    @classmethod
    def error_events(cls):
        cause = "an error was encountered while running the model: unexpected EOF"
        return {Failure.OVERLOADED_INSIDE: {"error": cause}}

    def frame(self, event):
        return f"{json.dumps(event)}\n".encode()

    def authorise(self, headers):
        """It has no keys."""

    def look_up(self, path, body):
        if path != "/api/tags":
            return None
        models = [ListResponse.Model(model=name, size=1).model_dump() for name in self.models]
        return {"models": [each | {"name": each["model"]} for each in models]}

    def read(self, path, body):
        if path != "/api/chat" or body is None:
            raise Refusal(404, {"error": "404 page not found"})
        if body.get("model") not in self.models:
            raise Refusal(404, {"error": f"model '{body.get('model')}' not found"})
        for message in body["messages"]:
            given = [each["function"]["arguments"] for each in message.get("tool_calls") or ()]
            if not isinstance(message.get("content", ""), str) or str in map(type, given):
                raise Refusal(400, {"error": "json: cannot unmarshal into ChatRequest.messages"})
        system = [each for each in body["messages"] if each["role"] == "system"]
        kept = [each for each in body["messages"] if each["role"] != "system"]
        tools = [tool["function"] for tool in body.get("tools") or ()]
        context = (body.get("options") or {}).get("num_ctx") or USUAL_CONTEXT
        while kept and tokens([tools, system, kept]) > context:
            if body.get("truncate") is False:
                raise Refusal(*self.errors()[Failure.FULL_CONTEXT])
            if len(kept) == 1:
                self.dropped.append("the start of the prompt")
                break
            self.dropped.append(kept.pop(0))
        return Asked(
            model=body["model"],
            system="\n".join(each["content"] for each in system),
            turns=[_turn(each) for each in kept],
            tools={tool["name"]: tool.get("parameters", {}) for tool in tools},
            forced=False,
            streamed=body.get("stream", True),
            body=body,
        )

    def whole(self, asked, reply):
        *begun, last = self.events(asked, reply)
        message = last["message"]
        for each in begun:
            for name, value in each["message"].items():
                if name != "role":
                    message[name] = message[name] + value if name in message else value
        return last

    def events(self, asked, reply):
        if asked.body.get("think") is not False:
            for piece in halves(self.think(asked)):
                yield _line(asked.model, thinking=piece)
        for piece in reply.pieces:
            yield _line(asked.model, content=piece)
        for each in reply.calls:
            if reply.ending:  # what cannot be parsed as a call is given as text
                yield _line(asked.model, content=arguments(reply, each))
            else:
                function = {"name": each.name, "arguments": each.args}
                yield _line(asked.model, tool_calls=[{"function": function}])
        cut_off = reply.ending in (Failure.CUT_OFF, Failure.CUT_OFF_CALL)
        counts = {"prompt_eval_count": tokens(asked.body), "eval_count": 20}
        reason = {"done": True, "done_reason": "length" if cut_off else "stop"}
        yield _line(asked.model) | reason | counts

    def validate(self, document):
        known = ChatResponse.model_validate(document).model_dump(exclude_unset=True)
        assert known == document


def _line(model, **fields):
    message = {"role": "assistant", "content": "", **fields}
    return {"model": model, "created_at": "2027-01-06T09:00:00Z", "message": message, "done": False}


def _turn(message):
    functions = [each["function"] for each in message.get("tool_calls") or ()]
    calls = [Call(each["name"], each["arguments"]) for each in functions]
    return Turn(message["role"], message.get("content", ""), calls)
