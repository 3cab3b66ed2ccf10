"""What some servers refuse or insist on. Nothing but their refusal tells which of them do."""

import re
from collections.abc import Set
from enum import Enum

from assistant.agents.models.failures import Cause, Fault

_UNKNOWN_FIELD = r"(extra|unknown|unrecogni[sz]ed) (field|input|param|request)"


class Quirk(Enum):
    """Each with the words of the refusal. The first that fits is tried first."""

    NO_TOOL_CHOICE = r"tool.?choice|forced? (tool|function)"
    NEEDS_SIGNATURE = r"missing.{0,10}thought.?signature"
    NEEDS_REASONING = (
        r"missing.{0,10}reasoning_content|reasoning_content.{0,40}(missing|passed back)"
    )
    NO_SEALS = r"encrypted content is not supported"
    # A seal may be void after the key or an earlier message has changed.
    NO_THOUGHTS = r"signature|encrypted.content|reasoning|extra_content|thinking.{0,3} block"
    NO_STREAM_USAGE = rf"stream_options|include_usage|{_UNKNOWN_FIELD}"
    NO_STREAM = r"\bstream"


def shown_by(fault: Fault, possible: Set[Quirk]) -> Quirk | None:
    # Some servers answer what they do not support with a 404 or a 500.
    if fault.cause not in (Cause.BAD_CALL, Cause.UNKNOWN_MODEL, Cause.FAILING, Cause.DENIED):
        return None
    fitting = (each for each in Quirk if re.search(each.value, fault.detail, re.IGNORECASE))
    return next((each for each in fitting if each in possible), None)


def is_lasting(quirk: Quirk, fault: Fault) -> bool:
    """Refused thoughts are a matter of one conversation, and a failing server may say anything."""
    return quirk is not Quirk.NO_THOUGHTS and fault.cause is not Cause.FAILING
