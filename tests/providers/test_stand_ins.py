"""The stand-ins themselves, as each provider's own SDK meets them."""

import re

import anthropic
import ollama
import openai
import pytest
from google import genai

from tests.support.providers import (
    ALL,
    DIALECTS,
    ChatCompletions,
    Claude,
    DashScope,
    DeepSeek,
    Gemini,
    GeminiCompatible,
    Kimi,
    Mistral,
    Ollama,
    OpenRouter,
    Responses,
)
from tests.support.providers.script import Asked, Call, Failure, Reply

SCHEMA = {"type": "object", "properties": {"day": {"type": "string"}}, "required": ["day"]}
FUNCTION = {"name": "look", "parameters": SCHEMA}
TOOLS = [{"type": "function", "function": FUNCTION}]
QUESTION = {"role": "user", "content": "Look at 2030-01-07."}
ANSWER = "The tool says: Free"


def refused(cause):
    """OpenAI's SDK leaves most of a refusal out of the error's text."""
    return pytest.raises(
        openai.APIStatusError, check=lambda error: re.search(cause, str(error.body))
    )


def openai_client(server, key=None):
    return openai.OpenAI(base_url=server.url, api_key=key or server.key, max_retries=0)


def chat(server, *messages, **more):
    create = openai_client(server).chat.completions.create
    return create(model=server.model, messages=[QUESTION, *messages], tools=TOOLS, **more)


def called(server):
    """The server's call as it gave it, and the result."""
    message = chat(server).choices[0].message.to_dict(warnings=False)
    return message, {
        "role": "tool",
        "tool_call_id": message["tool_calls"][0]["id"],
        "content": "Free",
    }


@pytest.mark.parametrize("kind", ALL)
@pytest.mark.parametrize("streamed", [True, False])
def test_every_kind_of_reply_fits_the_providers_types(server, streamed):
    asked = Asked(server.model, "", [], {}, forced=False, streamed=streamed, body={})
    replies = [Reply(["Hello."], ending=each) for each in [None, *server.endings]]
    replies += [
        Reply(calls=[Call("look", {"day": "x"})], ending=e) for e in (None, Failure.CUT_OFF_CALL)
    ]
    for reply in replies:
        for document in server.events(asked, reply) if streamed else [server.whole(asked, reply)]:
            server.validate(document)
            with pytest.raises((AssertionError, ValueError)):
                server.validate(document | {"misspelt": 1})


@pytest.mark.parametrize("kind", [ChatCompletions, *DIALECTS])
def test_a_dialect_takes_back_its_own_message_and_refuses_a_call_with_no_result(server):
    message, result = called(server)
    assert ANSWER in str(chat(server, message, result).choices[0].message.to_dict(warnings=False))
    with refused("did not have responses"):
        chat(server, message, QUESTION)
    with pytest.raises(openai.APIStatusError):
        openai_client(server, "wrong").models.list()
    assert tuple(each.id for each in openai_client(server).models.list()) == server.models


@pytest.mark.parametrize("kind", [GeminiCompatible, DeepSeek, Kimi, OpenRouter])
def test_a_thinking_dialect_refuses_its_call_without_the_thought(server):
    message, result = called(server)
    call = {key: message["tool_calls"][0][key] for key in ("id", "type", "function")}
    with refused(r"(?i)thought_signature|reasoning"):
        chat(server, {"role": "assistant", "tool_calls": [call]}, result)


@pytest.mark.parametrize("kind", [DeepSeek, Kimi, DashScope])
def test_a_thinking_dialect_cannot_be_made_to_call_a_tool(server):
    with refused("tool_choice"):
        chat(server, tool_choice="required")


@pytest.mark.parametrize(
    ("maker", "kind", "cause"),
    [
        (DeepSeek, ChatCompletions, "reasoning_content"),
        (GeminiCompatible, GeminiCompatible, "Corrupted"),
        (OpenRouter, OpenRouter, "signature"),
        (ChatCompletions, Mistral, "length of 9"),
        (GeminiCompatible, Mistral, "extra_forbidden"),
    ],
)
def test_a_dialect_refuses_what_another_server_made(serve, maker, server, cause):
    with refused(cause):
        chat(server, *called(serve(maker)))


def test_mistral_refuses_stream_options(serve):
    with refused("stream_options"):
        chat(serve(Mistral), stream=True, stream_options={"include_usage": True})


def test_openai_stores_by_default_and_otherwise_wants_the_reasoning_itself(serve):
    server = serve(Responses)
    responses = openai_client(server).responses
    usual = {"model": server.model, "tools": [{"type": "function", **FUNCTION}]}
    with responses.stream(input=[QUESTION], store=False, **usual) as stream:
        thought, call = stream.until_done().get_final_response().output
    result = {"type": "function_call_output", "call_id": call.call_id, "output": "Free"}
    thought, call = (
        thought.to_dict(),
        call.model_dump(include={"type", "name", "arguments", "call_id"}),
    )

    def go_on(*items):
        return responses.create(input=[QUESTION, *items], store=False, **usual).output_text

    assert go_on(thought, call, result) == ANSWER
    with refused("not persisted"):
        go_on(thought | {"encrypted_content": None}, call, result)
    with refused("could not be verified"):
        go_on(thought | {"encrypted_content": "forged"}, call, result)
    with refused("No tool output"):
        go_on(thought, call)
    with refused("/v1/responses"):
        chat(server)
    assert not server.stored
    responses.create(input=[QUESTION], **usual)
    assert len(server.stored) == 1


@pytest.fixture
def claude(serve):
    server = serve(Claude)
    client = anthropic.Anthropic(base_url=server.url, api_key=server.key, max_retries=0)
    assert tuple(each.id for each in client.models.list()) == server.models

    def ask(*contents, **more):
        roles = ["user", "assistant"] * len(contents)
        messages = [{"role": r, "content": c} for r, c in zip(roles, contents, strict=False)]
        usual = {"model": server.model, "tools": [{"name": "look", "input_schema": SCHEMA}]}
        with client.messages.stream(messages=messages, max_tokens=99, **usual | more) as stream:
            return stream.get_final_message()

    return ask


def test_anthropic_refuses_a_history_that_was_tampered_with(claude):
    thought, call = (each.to_dict() for each in claude("Look.").content)
    result = {"type": "tool_result", "tool_use_id": call["id"], "content": "Free"}
    marked = {"type": "text", "text": "Look.", "cache_control": {"type": "ephemeral"}}
    assert claude("Look.", [thought, call], [result]).content[-1].text == ANSWER
    for cause, contents in {
        "Invalid `signature`": ["Look.", [thought | {"thinking": "Else"}, call], [result]],
        "cannot be modified": ["Look.", [call], [result]],
        "without `tool_result`": ["Look.", [thought, call], "Well?"],
        "should match pattern": ["Look.", [call | {"id": "functions.look:0"}], [result]],
        "must be non-empty": [[{"type": "text", "text": ""}]],
        "maximum of 4": [[marked] * 5],
    }.items():
        with pytest.raises(anthropic.BadRequestError, match=cause):
            claude(*contents)
    with pytest.raises(anthropic.BadRequestError, match="forces tool use"):
        claude("Look.", tool_choice={"type": "any"})


def test_anthropic_reads_from_its_cache_only_the_same_start_up_to_a_marker(claude):
    def read(system, **marker):
        usage = claude("Look.", system=[{"type": "text", "text": system * 999, **marker}]).usage
        return usage.cache_read_input_tokens > 0

    marker = {"cache_control": {"type": "ephemeral"}}
    reads = [
        read("Fixed.", **marker),
        read("Fixed.", **marker),
        read("Fixed."),
        read("Other.", **marker),
    ]
    assert reads == [False, True, False, False]


def test_gemini_wants_signatures_order_and_simple_schemas(serve):
    server = serve(Gemini)
    client = genai.Client(api_key=server.key, http_options={"base_url": server.url})
    assert f"models/{server.model}" in [each.name for each in client.models.list()]

    def ask(*contents, schema=SCHEMA):
        config = {"tools": [{"function_declarations": [{"name": "look", "parameters": schema}]}]}
        chunks = client.models.generate_content_stream(
            model=server.model, contents=list(contents), config=config
        )
        return [part for chunk in chunks for part in chunk.parts if not part.thought]

    def turn(signature):
        return {
            "role": "model",
            "parts": [call.model_copy(update={"thought_signature": signature})],
        }

    [call] = ask("Look.")
    response = {"name": "look", "response": {"output": "Free"}}
    result = {"role": "user", "parts": [{"function_response": response}]}
    for signature in (call.thought_signature, b"skip_thought_signature_validator"):
        assert "".join(part.text for part in ask("Look.", turn(signature), result)) == ANSWER
    for cause, contents in {
        "missing a thought_signature": ["Look.", turn(None), result],
        "Corrupted": ["Look.", turn(b"forged"), result],
        "immediately after a user turn": [turn(call.thought_signature), result],
        "number of function response parts": ["Look.", turn(call.thought_signature), "Well?"],
    }.items():
        with pytest.raises(genai.errors.ClientError, match=cause):
            ask(*contents)
    with pytest.raises(genai.errors.ClientError, match="items: missing"):
        ask("Look.", schema={"type": "object", "properties": {"days": {"type": "array"}}})


def test_ollama_silently_drops_the_oldest_messages_unless_given_room(serve):
    server = serve(Ollama)
    client = ollama.Client(server.url)
    assert tuple(each.model for each in client.list().models) == server.models
    messages = [{"role": "user", "content": "Old. " * 4000}, QUESTION]
    reply = client.chat(server.model, messages, tools=TOOLS, options={"num_ctx": 8192})
    assert reply.message.tool_calls[0].function.arguments == {"day": "2030-01-07"}
    assert not server.dropped
    assert list(client.chat(server.model, messages, tools=TOOLS, stream=True))[-1].done
    assert server.dropped == messages[:1]
