"""The history as JSON Lines."""

from itertools import chain

from flask import Response

from approvals_ui.schemas import requests
from assistant.service import Service

JSON_LINES = "application/jsonl"


def history_file(service: Service, after: int = 0) -> Response:
    lines = requests.history_lines(service, after)
    first = next(lines, "")  # so that a database that is away gives an error, not an empty file
    return Response(
        chain([first], lines),
        mimetype=JSON_LINES,
        headers={"Content-Disposition": "attachment; filename=countersign-history.jsonl"},
    )
