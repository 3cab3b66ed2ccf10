"""How much of a request or an action the caller is shown.

Answers, errors and cards can quote the mailbox. The shapes for a token without `read` are built
up from nothing, so that a field added to the full ones is not given away.
"""

from collections.abc import Sequence

from pydantic import BaseModel

from approvals_ui.api.permissions import caller
from approvals_ui.schemas import requests
from approvals_ui.site import service
from assistant.access.tokens import Scope
from assistant.ledger import records
from assistant.service.requests.outcome import outcome


class BareAction(requests.Shape):
    id: str
    request_id: str
    status: str


class BareRequest(BaseModel):
    outcome: str  # it only counts the actions
    id: str
    thread_id: str
    text: str  # the token's own words
    files: list[requests.File]  # and its own files
    status: str
    answer: None = None
    error: None = None
    actions: list[BareAction]


def _sees_all() -> bool:
    """What a delegate gets has been narrowed already."""
    return bool(caller().delegate) or caller().may(Scope.READ)


def action(found: records.Action) -> BaseModel:
    return all_actions([found])[0]


def all_actions(found: Sequence[records.Action]) -> Sequence[BaseModel]:
    if _sees_all():
        return requests.Action.of_all(service(), found)
    return [BareAction.copying(each) for each in found]


def request(found: records.Request) -> BaseModel:
    return all_requests([found])[0]


def all_requests(found: Sequence[records.Request]) -> Sequence[BaseModel]:
    if _sees_all():
        return requests.Request.of_all(service(), found)
    return [_bare(each) for each in found]


def _bare(found: records.Request) -> BareRequest:
    return BareRequest(
        outcome=outcome(found, kinds=False),
        id=found.id,
        thread_id=found.thread_id,
        text=found.text,
        files=[requests.File.copying(each) for each in found.files],
        status=found.status,
        actions=[BareAction.copying(each) for each in found.actions],
    )
