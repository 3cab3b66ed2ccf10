"""The protocol's errors, and what any other error becomes."""

from collections.abc import Mapping
from enum import IntEnum
from http import HTTPStatus
from typing import Any, Self

from approvals_ui.schemas.requests import Problem

_TYPES = "type.googleapis.com/google.rpc"


class Code(IntEnum):
    """Each name is the `reason` that the error's details give."""

    REFUSED = -32000  # the protocol leaves the code for a refused token to the server
    TASK_NOT_FOUND = -32001
    TASK_NOT_CANCELABLE = -32002
    PUSH_NOTIFICATION_NOT_SUPPORTED = -32003
    UNSUPPORTED_OPERATION = -32004
    CONTENT_TYPE_NOT_SUPPORTED = -32005
    VERSION_NOT_SUPPORTED = -32009
    INVALID_REQUEST = -32600
    METHOD_NOT_FOUND = -32601
    INVALID_PARAMS = -32602
    INTERNAL_ERROR = -32603
    JSON_PARSE = -32700


_BY_STATUS: Mapping[int, Code] = {
    HTTPStatus.BAD_REQUEST: Code.INVALID_REQUEST,
    HTTPStatus.UNAUTHORIZED: Code.REFUSED,
    HTTPStatus.FORBIDDEN: Code.REFUSED,
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE: Code.INVALID_REQUEST,
    HTTPStatus.UNSUPPORTED_MEDIA_TYPE: Code.CONTENT_TYPE_NOT_SUPPORTED,
}


class RpcError(Exception):
    def __init__(self, code: Code, message: str, **metadata: str) -> None:
        super().__init__(message)
        self.code = code
        info = {"reason": code.name, "domain": "a2a-protocol.org", "metadata": metadata}
        self.details: list[dict[str, Any]] = [{"@type": f"{_TYPES}.ErrorInfo", **info}]

    @classmethod
    def invalid(cls, fields: Mapping[str, str]) -> Self:
        error = cls(Code.INVALID_PARAMS, " ".join(f"{k}: {v}" for k, v in fields.items()))
        faults = [{"field": name, "description": text} for name, text in fields.items()]
        error.details.append({"@type": f"{_TYPES}.BadRequest", "fieldViolations": faults})
        return error

    @classmethod
    def of(cls, problem: Problem) -> Self:
        """What the API would answer too. Its code is kept as the reason."""
        error = cls(_BY_STATUS.get(problem.status, Code.INTERNAL_ERROR), problem.detail)
        if error.code is not Code.CONTENT_TYPE_NOT_SUPPORTED:
            error.details[0] |= {"reason": problem.code.upper(), "domain": "countersign"}
        return error

    def as_json(self) -> dict[str, Any]:
        return {"code": self.code.value, "message": str(self), "data": self.details}
