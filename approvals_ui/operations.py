"""Routes for machines that watch Countersign."""

from collections.abc import Iterator

from flask import Blueprint, Response
from flask.typing import ResponseReturnValue
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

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
    registry = CollectorRegistry()
    registry.register(_Ledger(health.figures(service())))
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


class _Ledger(Collector):
    """Gauges only: the numbers come from the ledger, and retention lowers them."""

    def __init__(self, figures: health.Figures) -> None:
        self._figures = figures

    def collect(self) -> Iterator[GaugeMetricFamily]:
        figures = self._figures
        yield GaugeMetricFamily("countersign_workers", "Workers that are alive.", figures.workers)
        yield GaugeMetricFamily(
            "countersign_action_overdue_seconds",
            "How long the most delayed approved action has been due.",
            figures.overdue.total_seconds(),
        )
        requests = GaugeMetricFamily("countersign_requests", "Requests.", labels=["status"])
        for request_status in RequestStatus:
            requests.add_metric([request_status], figures.requests.get(request_status, 0))
        yield requests
        actions = GaugeMetricFamily("countersign_actions", "Actions.", labels=["tool", "status"])
        for tool in dict.fromkeys([*KINDS, *(tool for tool, _ in figures.actions)]):
            for status in ActionStatus:
                actions.add_metric([tool, status], figures.actions.get((tool, status), 0))
        yield actions
