"""What the views work with."""

from dataclasses import dataclass

from flask import current_app

from approvals_ui.connecting import Process, Setup
from assistant.access.sign_in import Access
from assistant.service import Service

API_PREFIX = "/api/v1"


@dataclass(frozen=True)
class Site:
    service: Service
    access: Access
    model: str | None  # None in basic mode
    host_names: frozenset[str]
    setup: Setup
    process: Process
    https: bool = False


def site() -> Site:
    current: Site = current_app.extensions["countersign"]
    return current


def service() -> Service:
    return site().service
