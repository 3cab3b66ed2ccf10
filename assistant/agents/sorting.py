"""Asking a model for triage's verdict on one mail."""

import logging
from datetime import UTC
from importlib.resources import files
from typing import Literal

from langchain_core.messages import AIMessage, HumanMessage, SystemMessage
from langchain_core.utils.json import parse_json_markdown
from pydantic import BaseModel, ConfigDict, Field

from assistant.accounts.mail import Message
from assistant.actions.fields import printable, printable_line
from assistant.actions.mail import originals
from assistant.agents import models, untrusted
from assistant.agents.model_calls import Models
from assistant.background.triage_entries import Meeting, Verdict
from assistant.dates import describe_time
from assistant.errors import Refusal
from assistant.service.triage import Guidance, Judgement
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
        prompt = [SystemMessage(_instructions(guidance)), HumanMessage(_mail(message, guidance))]
        failures = []
        for model in self._models.lineup(TRIAGE):
            try:
                reply = model.bind_tools([_Answer], tool_choice="any").invoke(prompt)
            except Exception as error:
                log.warning("triage.model_failed", extra={"cause": models.cause(error)})
                failures.append(models.explain(error, model))
            else:
                return _judgement(reply)
        raise Refusal(" ".join(failures))


def _instructions(guidance: Guidance) -> str:
    parts = [files("assistant.agents").joinpath("prompts", "sorting.txt").read_text("utf-8")]
    if guidance.instructions:
        parts.append(f"The person's instructions:\n{guidance.instructions}")
    if guidance.corrections:
        parts.append("Their corrections, the most relevant first:")
    for each in guidance.corrections:
        mail = untrusted.marked(f"From: {each.sender}\nSubject: {each.subject}", MAX_CORRECTION)
        parts.append(f"Not {each.verdict} but {each.correction}:\n{mail}")
    situation = (
        f"Current time: {describe_time(guidance.now)} ({guidance.now.tzinfo})\n"
        f"The person's own address: {guidance.owner}"
    )
    return "\n\n".join(part.strip() for part in [*parts, guidance.preferences, situation] if part)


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


def _judgement(reply: AIMessage) -> Judgement:
    try:
        # Some servers leave a tool call in the text.
        given = reply.tool_calls[0]["args"] if reply.tool_calls else parse_json_markdown(reply.text)
        answer = _Answer.model_validate(given)
    except ValueError:
        raise Refusal("The model gave no verdict. Check that it can call tools.") from None
    minutes = answer.meeting_minutes or 0
    meeting = Meeting(
        minutes if 0 < minutes <= MAX_MINUTES else USUAL_MINUTES,
        [printable_line(each, 40) for each in (answer.meeting_times or [])[:MAX_WISHES]],
    )
    reason = answer.reason.strip() or "The model gave no reason."
    return Judgement(Verdict(answer.verdict), reason, meeting if answer.meeting else None)
