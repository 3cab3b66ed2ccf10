"""Asking a model for triage's verdict on one mail."""

import logging
from datetime import UTC
from importlib.resources import files
from typing import Any, Literal

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import AIMessage, BaseMessage
from langchain_core.utils.function_calling import convert_to_openai_tool
from langchain_core.utils.json import parse_json_markdown
from pydantic import BaseModel, ConfigDict, Field

from assistant.accounts.mail import Message
from assistant.actions.fields import printable, printable_line
from assistant.actions.mail import originals
from assistant.agents import untrusted
from assistant.agents.model_calls import Models, invoke, single_request, with_fallbacks
from assistant.agents.models import Cause, ModelFailed
from assistant.dates import describe_time
from assistant.errors import Refusal
from assistant.features.triage import Guidance, Judgement
from assistant.features.triage.entries import Meeting, Verdict
from assistant.team.models import TRIAGE

log = logging.getLogger(__name__)

MAX_MAIL = 6000
MAX_CORRECTION = 400
USUAL_MINUTES, MAX_MINUTES = 30, 480
MAX_WISHES = 10


class _Answer(BaseModel):
    """Say what is to be done with the mail."""

    model_config = ConfigDict(title="give_verdict")

    reason: str
    verdict: Literal["ignore", "notify", "respond"]
    meeting: bool | None = Field(False, description="Whether the sender wants to agree on a time.")
    meeting_minutes: int | None = Field(None, description="Its length, if the mail says.")
    meeting_times: list[str] | None = Field(
        None, description="The days, or days with a time, that the sender suggests, in ISO 8601."
    )


class ModelSorter:
    def __init__(self, models: Models) -> None:
        self._models = models

    def sort(self, message: Message, guidance: Guidance) -> Judgement:
        first, *fallbacks = self._models.lineup(TRIAGE)
        text = f"{_mail(message, guidance)}\n\n{_time(guidance)}"
        request = single_request(first, _instructions(guidance), text).override(
            tools=[convert_to_openai_tool(_Answer)], tool_choice="required"
        )
        try:
            response = with_fallbacks(fallbacks, request, _ask)
        except ModelFailed as failure:
            raise Refusal(str(failure)) from None
        return _judgement(_answer_in(response.result[0]))


def _ask(request: ModelRequest[Any]) -> ModelResponse[Any]:
    try:
        response = invoke(request)
        _answer_in(response.result[0])  # with no verdict, the next model gets its turn
    except ModelFailed as failure:
        log.warning("triage.model_failed", extra={"cause": failure.cause.what})
        raise
    return response


def _instructions(guidance: Guidance) -> str:
    """What changes least comes first, so that a provider's cache holds it."""
    parts = [
        files("assistant.agents").joinpath("prompts", "sorting.txt").read_text("utf-8"),
        f"The person's own address: {guidance.owner}",
        guidance.preferences,
    ]
    if guidance.instructions:
        parts.append(f"The person's instructions:\n{guidance.instructions}")
    if guidance.corrections:
        parts.append("Their corrections, the most relevant first:")
    for each in guidance.corrections:
        mail = untrusted.marked(f"From: {each.sender}\nSubject: {each.subject}", MAX_CORRECTION)
        parts.append(f"Not {each.verdict} but {each.correction}:\n{mail}")
    return "\n\n".join(part.strip() for part in parts if part)


def _time(guidance: Guidance) -> str:
    return f"Current time: {describe_time(guidance.now)} ({guidance.now.tzinfo})"


def _mail(message: Message, guidance: Guidance) -> str:
    mail = message.summary
    headers = {
        "From": originals.author(mail),
        "To": ", ".join(map(str, mail.to)),
        "Cc": ", ".join(map(str, mail.cc)),
        "Date": originals.sent_at(mail, guidance.now.tzinfo or UTC),
        "Subject": originals.subject(mail),
        "Attached": ", ".join(each.name for each in message.attachments),
    }
    lines = [f"{name}: {printable_line(value, 400)}" for name, value in headers.items() if value]
    return untrusted.marked("\n".join([*lines, "", printable(message.text).strip()]), MAX_MAIL)


def _answer_in(reply: BaseMessage) -> _Answer:
    calls = reply.tool_calls if isinstance(reply, AIMessage) else []
    try:
        # Some servers leave a tool call in the text.
        return _Answer.model_validate(
            calls[0]["args"] if calls else parse_json_markdown(reply.text)
        )
    except ValueError:
        message = "The model gave no verdict. Check that it can call tools."
        raise ModelFailed(Cause.UNUSABLE, message) from None


def _judgement(answer: _Answer) -> Judgement:
    minutes = answer.meeting_minutes or 0
    meeting = Meeting(
        minutes if 0 < minutes <= MAX_MINUTES else USUAL_MINUTES,
        [printable_line(each, 40) for each in (answer.meeting_times or [])[:MAX_WISHES]],
    )
    reason = answer.reason.strip() or "The model gave no reason."
    return Judgement(Verdict(answer.verdict), reason, meeting if answer.meeting else None)
