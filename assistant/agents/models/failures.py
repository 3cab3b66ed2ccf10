"""Why a call of a model failed, and what the owner can do about it."""

import re
from dataclasses import asdict
from enum import Enum

from langchain_core.messages import AIMessage

from assistant.agents.models.connection import Connection

MAX_DETAIL = 300


class Cause(Enum):
    """What the server did, in words that quote nothing, and the advice."""

    WRONG_KEY = "refused the API key", "Check the key {key}"
    NO_CREDIT = (
        "says that the account has no credit left",
        "Add credit, or raise its spending limit",
    )
    DENIED = "denied access", "Check the rights of the key {key}"
    UNKNOWN_MODEL = "does not know this model", "Check the model and the server {name_and_url}"
    WANTS_RESPONSES = (
        "takes tools only on the Responses API",
        "Choose the provider openai {provider}",
    )
    CONTEXT_FULL = (
        "found the conversation too long",
        "Start a shorter one, or match the size of the context {context} to the model's",
    )
    BAD_CALL = "refused the call", "Check that the model can call tools"
    RATE_LIMIT = "is over its rate limit", "Wait, or check your plan"
    FAILING = "is failing", "Wait until it has recovered"
    UNREACHABLE = "could not be reached", "Check that it is running, and the address {url}"
    BROKE_OFF = "broke off its answer", "Check that it is still running"
    TIMEOUT = "did not answer in time", "Raise the time limit {timeout}"
    CUT_OFF = "cut off the answer at its length limit", "Ask for less, or raise that limit"
    UNFINISHED = "stopped the answer before its end", "Word the request differently"
    TOO_LARGE = "sent an answer that is too large", "Ask for less at once, or choose another model"
    FILTERED = "withheld the answer by its content filter", "Word the request differently"
    REFUSED = "says that the model refused to answer", "Word the request differently"
    EMPTY = "gave an empty answer", "Choose another model if this happens again"
    UNUSABLE = "gave an answer that cannot be used", "Check the address {url}"

    def __init__(self, what: str, advice: str) -> None:
        self.what, self.advice = what, advice

    @property
    def may_pass(self) -> bool:
        return self in (Cause.RATE_LIMIT, Cause.FAILING, Cause.UNREACHABLE, Cause.BROKE_OFF)


class Fault(Exception):
    """Of one attempt. The detail is in the server's words, so it may hold the key."""

    def __init__(self, cause: Cause, detail: str = "", retry_after: float | None = None) -> None:
        super().__init__(cause.what)
        self.cause, self.detail, self.retry_after = cause, detail, retry_after
        self.answer: AIMessage | None = None  # one that cannot be used, but is paid for


class ModelFailed(Exception):
    """Of a whole call. The message is for the owner."""

    def __init__(self, cause: Cause, message: str, answer: AIMessage | None = None) -> None:
        super().__init__(message)
        self.cause, self.answer = cause, answer


# Providers disagree on the status of these, so their words count for more.
_BY_WORDS = {
    Cause.NO_CREDIT: (
        r"insufficient[_ ](quota|balance|credits)|credit balance|billing_(error|hard_limit)"
        r"|exceeded_current_quota|arrearage|credits are depleted|specified API usage limits"
    ),
    Cause.WRONG_KEY: r"api_key_invalid|api key (not valid|expired)|(invalid|incorrect).api.key",
    Cause.WANTS_RESPONSES: r"(use|only \w+ (in|on|with)) (the )?(/?v1/responses|responses api)",
    Cause.CONTEXT_FULL: (
        r"context.(length|window|size)|prompt (is )?too long|request_too_large"
        r"|maximum (number of tokens|prompt length)"
        r"|exceeded model token limit|range of input length"
    ),
}
_BY_STATUS = {
    401: Cause.WRONG_KEY,
    402: Cause.NO_CREDIT,
    403: Cause.DENIED,
    404: Cause.UNKNOWN_MODEL,
    408: Cause.FAILING,
    409: Cause.FAILING,
    413: Cause.CONTEXT_FULL,
    429: Cause.RATE_LIMIT,
}
# An error inside a 200 may have a name in place of a number.
_STATUS_BY_NAME = {
    "authentication": 401,
    "permission": 403,
    "not_found": 404,
    "rate_limit": 429,
    "invalid_": 400,
}
_FILTER = re.compile(r"content.(filter|policy)|data_?inspection_?failed|flagged", re.IGNORECASE)


def refusal(status: int, error: object, retry_after: float | None = None) -> Fault:
    """From the error that a server sent, which is an object of its own design or plain text."""
    fields = error if isinstance(error, dict) else {}
    shown = status
    if status < 300:
        status = _status_within(fields)
    message = fields.get("message") or error
    if isinstance(more := fields.get("metadata"), dict) and more.get("raw"):
        message = f"{message}: {more['raw']}"  # a router passes on what its provider said
    return Fault(_cause(status, str(error)), f"HTTP {shown}: {message}", retry_after)


def _status_within(error: dict[str, object]) -> int:
    if re.fullmatch(r"[45]\d\d", code := str(error.get("code"))):
        return int(code)
    names = f"{code} {error.get('type')}"
    return next((status for name, status in _STATUS_BY_NAME.items() if name in names), 500)


def _cause(status: int, words: str) -> Cause:
    for cause, pattern in _BY_WORDS.items():
        # A limit of tokens for each minute is worded much like a full context.
        is_rate_limit = status == 429 and cause is Cause.CONTEXT_FULL
        if re.search(pattern, words, re.IGNORECASE) and not is_rate_limit:
            return cause
    if status in (400, 403) and _FILTER.search(words):
        return Cause.FILTERED
    usual = {4: Cause.BAD_CALL, 5: Cause.FAILING}.get(status // 100, Cause.UNUSABLE)
    return _BY_STATUS.get(status, usual)


def fault_behind(error: Exception) -> Fault:
    """The clients wrap what `Wire` raises. Anything else means that they could not read a reply."""
    link: BaseException | None = error
    while link:
        if isinstance(link, Fault):
            return link
        link = link.__cause__
    return Fault(Cause.UNUSABLE, f"{type(error).__name__}: {error}")


def explained(fault: Fault, to: Connection) -> ModelFailed:
    detail = fault.detail.replace(to.secret, "[key]") if to.key else fault.detail
    detail = " ".join(detail.split())[:MAX_DETAIL].encode(errors="replace").decode()
    name_and_url = " and ".join(dict.fromkeys([to.set_by.name, to.set_by.url]))
    advice = fault.cause.advice.format(**asdict(to.set_by), name_and_url=name_and_url)
    message = f"The server of the model {to.name} {fault.cause.what}. {advice}, then retry."
    return ModelFailed(fault.cause, f"{message} ({detail})" if detail else message, fault.answer)
