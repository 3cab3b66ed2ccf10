"""The product's own worker, driven through the functions that its pages and routes call."""

import threading
from collections import defaultdict

from assistant.ledger.records import Actor, Request, RequestStatus
from assistant.service.decisions import plans
from assistant.service.reading import queries
from assistant.service.requests.advance import advance
from assistant.service.requests.submit import submit
from benchmarks.speed.setting import Setting
from countersign.logs import set_up_logging
from countersign.settings import Settings
from countersign.wiring import wire
from worker import celery_app
from worker.celery_app import CeleryWakeups, create_celery
from worker.jobs import Equipment
from worker.process import run_worker

OWNER = Actor("owner", "api")


def settings_for(setting: Setting) -> dict[str, object]:
    return {
        "home": setting.home,
        "email": "me@example.org",
        "timezone": "UTC",
        "undo_seconds": 0,
        "working_days": "mon,tue,wed,thu,fri,sat,sun",
        "smtp_url": f"smtp://127.0.0.1:{setting.smtp_port}",
        "model": str(setting.model_seconds),
        "openai_base_url": setting.model_url,
    }


class Product:
    def __init__(self, setting: Setting) -> None:
        set_up_logging()
        wakeups = CeleryWakeups(create_celery(None))
        app = wire(Settings.model_validate(settings_for(setting)), wakeups)
        self._service = app.service
        self._moved: dict[str, threading.Event] = defaultdict(threading.Event)

        # The baseline is told when a run ends, so the product must not have to poll either.
        def advance_and_tell(service, runner, thread_id):
            advance(service, runner, thread_id)
            self._moved[thread_id].set()

        celery_app.advance = advance_and_tell
        ready = threading.Event()
        equipment = Equipment(app.service, app.runner())
        worker = (lambda: equipment, wakeups, setting.threads, threading.Event(), ready.set)
        threading.Thread(target=run_worker, args=worker, daemon=True).start()
        ready.wait()

    def ask(self, text: str, thread_id: str | None = None) -> tuple[str, Request]:
        request = submit(self._service, text, OWNER, thread_id)
        return request.thread_id, self._until(request, RequestStatus.WAITING)

    def approve(self, thread_id: str, cards: Request) -> None:
        plans.approve_all(self._service, {each.id: each.revision for each in cards.actions}, OWNER)
        done = self._until(cards, RequestStatus.DONE)
        assert [each.status for each in done.actions] == ["done", "done"], done

    def _until(self, request: Request, status: RequestStatus) -> Request:
        moved = self._moved[request.thread_id]
        while request.status is not status:
            assert not request.status.ended, request
            assert moved.wait(600), f"Nothing moves: {request}"
            moved.clear()
            request = queries.request(self._service, request.id)
        return request
