"""Google's own API for Gemini 3."""

import base64
import json
import re
from itertools import pairwise

from pydantic.alias_generators import to_camel

from assistant.team.providers import Provider
from tests.support.providers.script import Asked, Call, Failure, Turn
from tests.support.providers.stand_in import Refusal, StandIn, text_of, tokens

# Google documents these for a history that Gemini did not write. Clients send them in either form.
_DUMMIES = ("skip_thought_signature_validator", "context_engineering_is_the_way_to_go")
DUMMY_SIGNATURES = {*_DUMMIES, *(base64.b64encode(each.encode()).decode() for each in _DUMMIES)}
UNSIGNED = (
    "Function call is missing a thought_signature in functionCall parts. This is required for "
    "tools to work correctly."
)
CORRUPTED = "Corrupted thought signature."

_STATUSES = {
    400: "INVALID_ARGUMENT",
    404: "NOT_FOUND",
    429: "RESOURCE_EXHAUSTED",
    503: "UNAVAILABLE",
}
_REQUEST = {"contents", "systemInstruction", "tools", "toolConfig", "generationConfig"}
_PART = {"text", "thought", "thoughtSignature", "functionCall", "functionResponse"}
_SCHEMA = (
    {"type", "format", "title", "description", "nullable", "enum", "default", "example", "anyOf"}
    | {"properties", "required", "minProperties", "maxProperties", "propertyOrdering"}
    | {"items", "minItems", "maxItems", "minLength", "maxLength", "pattern", "minimum", "maximum"}
)
_FINISH = {
    Failure.CUT_OFF: "MAX_TOKENS",
    Failure.CUT_OFF_CALL: "MAX_TOKENS",
    Failure.FILTERED: "SAFETY",
}


def error(code, message, **more):
    return {"error": {"code": code, "message": message, "status": _STATUSES[code], **more}}


WRONG_KEY = error(
    400,
    "API key not valid. Please pass a valid API key.",
    details=[{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}],
)


def _require(condition, message):
    if not condition:
        raise Refusal(400, error(400, message))


def _known(fields, given):
    """Google takes each name in two spellings."""
    given = {to_camel(name): value for name, value in given.items()}
    for name in given:
        _require(name in fields, f'Invalid JSON payload received. Unknown name "{name}".')
    return given


class Gemini(StandIn):
    name = "google"
    provider = Provider.GOOGLE
    models = ("gemini-3-pro-preview", "gemini-3-flash-preview")
    keep_alive = b"\r\n"
    endings = StandIn.endings | {Failure.FILTERED, Failure.REFUSED}

    @classmethod
    def errors(cls):
        context = "The input token count exceeds the maximum number of tokens allowed (1048576)."
        # A passing limit also speaks of quota and billing.
        rate = (
            "You exceeded your current quota, please check your plan and billing details. Quota "
            "exceeded for metric: generate_content_requests, limit: 25. Please retry in 0.01s."
        )
        retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0s"}
        return {
            Failure.NO_CREDIT: (429, error(429, "Your prepayment credits are depleted.")),
            Failure.FULL_CONTEXT: (400, error(400, context)),
            Failure.RATE_LIMITED: (429, error(429, rate, details=[retry])),
            Failure.OVERLOADED: (503, error(503, "The model is overloaded.")),
        }

    @classmethod
    def error_events(cls):
        return {Failure.OVERLOADED_INSIDE: cls.errors()[Failure.OVERLOADED][1]}

    def frame(self, event):
        return f"data: {json.dumps(event)}\r\n\r\n".encode()

    def authorise(self, headers):
        if headers.get("x-goog-api-key") != self.key:
            raise Refusal(400, WRONG_KEY)

    def look_up(self, path, body):
        if path not in ("/v1/models", "/v1beta/models"):
            return None
        methods = dict.fromkeys(self.models, "generateContent")
        methods["gemini-embedding-001"] = "embedContent"
        return {
            "models": [
                {"name": f"models/{name}", "displayName": name, "supportedGenerationMethods": [how]}
                for name, how in methods.items()
            ]
        }

    def read(self, path, body):
        found = re.fullmatch(r"/v1(?:beta)?/models/(.+):(streamG|g)enerateContent", path)
        if not found or found[1] not in self.models:
            raise Refusal(404, error(404, f"{path} is not found."))
        request = _known({*_REQUEST, "safetySettings"}, body)
        contents = [
            (each.get("role", "user"), [_known(_PART, part) for part in each.get("parts", ())])
            for each in request.get("contents", ())
        ]
        _check_order(contents)
        self._check_signatures(found[1], contents)
        config = _known({"functionCallingConfig"}, request.get("toolConfig", {}))
        return Asked(
            model=found[1],
            system=text_of(request.get("systemInstruction", {}).get("parts")),
            turns=[turn for role, parts in contents for turn in _turns(role, parts)],
            tools=dict(_declared(request.get("tools", ()))),
            forced=config.get("functionCallingConfig", {}).get("mode") == "ANY",
            streamed=found[2] == "streamG",
            body=body,
        )

    def _check_signatures(self, model, contents):
        unsigned = False
        for role, parts in contents:
            for given in filter(None, (part.get("thoughtSignature") for part in parts)):
                _require(self.made(model, given) or given in DUMMY_SIGNATURES, CORRUPTED)
            if calls := _having("functionCall", parts):
                unsigned = unsigned or not calls[0].get("thoughtSignature")
            elif role == "user" and not _having("functionResponse", parts):
                unsigned = False  # only the current turn is checked
        _require(not unsigned, UNSIGNED)

    def whole(self, asked, reply):
        *begun, last = self.events(asked, reply)
        if begun:
            parts = [part for each in [*begun, last] for part in _parts(each)]
            last["candidates"][0]["content"]["parts"] = parts
        return last

    def events(self, asked, reply):
        sent = tokens(asked.body)
        usage = {"promptTokenCount": sent, "candidatesTokenCount": 20, "totalTokenCount": sent + 20}
        about = {"modelVersion": asked.model, "responseId": str(id(asked)), "usageMetadata": usage}

        def chunk(*parts, **more):
            content = {"role": "model", "parts": list(parts)}
            return about | {"candidates": [{"content": content, "index": 0, **more}]}

        if reply.ending is Failure.REFUSED:
            yield about | {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}
            return
        yield chunk({"text": self.think(asked), "thought": True})
        for piece in reply.pieces:
            yield chunk({"text": piece})
        # Gemini gives a call whole or not at all. The first call is signed, or else the last part.
        calls = [] if reply.ending else reply.calls
        parts = [{"functionCall": {"name": each.name, "args": each.args}} for each in calls]
        parts = parts or [{"text": ""}]
        parts[0]["thoughtSignature"] = self.sign(asked)
        yield chunk(*parts, finishReason=reply.reason or _FINISH.get(reply.ending, "STOP"))

    def validate(self, document):
        from google.genai import types  # slow to import, and most tests have no use for it

        types.GenerateContentResponse.model_validate_json(json.dumps(document))


def _parts(chunk):
    return chunk["candidates"][0]["content"]["parts"]


def _having(field, parts):
    return [part for part in parts if field in part]


def _check_order(contents):
    _require(contents, "contents is not specified")
    _require(contents[-1][0] == "user", "Requests ending with a model turn are not supported.")
    for (role_before, before), (role, parts) in pairwise([(None, []), *contents]):
        _require(role in ("user", "model"), "Please use a valid role: user, model.")
        _require(parts, "contents.parts must not be empty.")
        _require(
            role_before == "user" or not _having("functionCall", parts),
            "Please ensure that function call turn comes immediately after a user turn or after a "
            "function response turn.",
        )
        called = [part["functionCall"]["name"] for part in _having("functionCall", before)]
        answered = [p["functionResponse"].get("name") for p in _having("functionResponse", parts)]
        _require(all(answered), "function_response.name: Name cannot be empty.")
        _require(
            len(called) == len(answered),
            "Please ensure that the number of function response parts is equal to the number of "
            "function call parts of the function call turn.",
        )


def _declared(tools):
    for tool in tools:
        for each in _known({"functionDeclarations"}, tool)["functionDeclarations"]:
            each = _known({"name", "description", "parameters", "parametersJsonSchema"}, each)
            _require(
                re.fullmatch(r"[a-zA-Z_][\w.:-]{0,63}", each["name"]), "Invalid function name."
            )
            if "parameters" in each:
                _check_schema(each["parameters"], each["name"])
            yield each["name"], each.get("parameters") or each.get("parametersJsonSchema", {})


def _check_schema(schema, where):
    """`parameters` takes a small part of OpenAPI's schemas."""
    schema = _known(_SCHEMA, schema)
    kind, fields = schema.get("type", ""), schema.get("properties", {})
    _require(isinstance(kind, str), f"{where}.type: Proto field is not repeating.")
    _require(kind.upper() != "ARRAY" or schema.get("items"), f"{where}.items: missing field.")
    _require("enum" not in schema or kind.upper() == "STRING", f"{where}.enum: only for STRING.")
    _require(all(schema.get("enum", ())), f"{where}.enum: cannot be empty.")
    _require(set(schema.get("required", ())) <= set(fields), f"{where}: property is not defined.")
    for name, each in fields.items():
        _check_schema(each, f"{where}.{name}")
    for each in [*schema.get("anyOf", ()), *filter(None, [schema.get("items")])]:
        _check_schema(each, where)


def _turns(role, parts):
    results = [part["functionResponse"]["response"] for part in _having("functionResponse", parts)]
    for result in results:
        yield Turn("tool", "\n".join(map(str, result.values())))
    if len(results) < len(parts):
        called = [part["functionCall"] for part in _having("functionCall", parts)]
        yield Turn(
            "assistant" if role == "model" else role,
            text_of([part for part in parts if not part.get("thought")]),
            [Call(each["name"], each.get("args", {})) for each in called],
        )
