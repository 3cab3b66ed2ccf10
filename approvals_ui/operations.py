"""Routes for machines that watch Countersign."""

from functools import partial

from flask import Blueprint, Response
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Gauge, generate_latest

from approvals_ui.api.permissions import require_token
from approvals_ui.site import service
from assistant.actions.kind import KINDS
from assistant.errors import Unavailable
from assistant.ledger.records import ActionStatus, RequestStatus
from assistant.service.reading import health

blueprint = Blueprint("operations", __name__)


@blueprint.get("/healthz")
def healthz() -> ResponseReturnValue:
    return _verdict(database=_checks()["database"])


@blueprint.get("/readyz")
def readyz() -> ResponseReturnValue:
    return _verdict(**_checks())


@blueprint.get("/metrics")
def metrics() -> Response:
    require_token()
    figures, registry = health.figures(service()), CollectorRegistry()
    # Gauges only: the numbers come from the ledger, and retention lowers them.
    gauge = partial(Gauge, namespace="countersign", registry=registry)
    gauge("workers", "Workers that are alive.").set(figures.workers)
    overdue = "How long the most delayed approved action has been due."
    gauge("action_overdue_seconds", overdue).set(figures.overdue.total_seconds())
    requests = gauge("requests", "Requests.", ["status"])
    for request_status in RequestStatus:
        requests.labels(request_status).set(figures.requests.get(request_status, 0))
    actions = gauge("actions", "Actions.", ["tool", "status"])
    for tool in dict.fromkeys([*KINDS, *(tool for tool, _ in figures.actions)]):
        for status in ActionStatus:
            actions.labels(tool, status).set(figures.actions.get((tool, status), 0))
    return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)


def _checks() -> dict[str, bool]:
    """Anyone may ask, so the cause of a failure is left to the log."""
    try:
        return {"database": True, "worker": health.worker_is_alive(service())}
    except Unavailable:
        return {"database": False, "worker": False}


def _verdict(**checks: bool) -> ResponseReturnValue:
    status, code = ("ok", 200) if all(checks.values()) else ("unavailable", 503)
    return {"status": status, "checks": checks}, code
