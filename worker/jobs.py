"""What a job works with, and running one that may fail."""

import logging
from collections.abc import Callable
from dataclasses import dataclass

from assistant.errors import Refusal, SettingsChanged
from assistant.service import AskModel, Service
from assistant.service.requests.advance import Runner

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Equipment:
    """All that is made of the settings. A change of settings brings a new one."""

    service: Service
    runner: Runner
    ask: AskModel | None = None
    fault: str | None = None  # why the saved settings cannot take its place. Work is then held.


def survive(job: Callable[[], None], **ids: str) -> bool:
    """Due work stays due in the ledger, so a job that fails is simply run again later."""
    try:
        job()
    except SettingsChanged:
        log.info("job.handed_over", extra=ids)
    except Refusal as refusal:
        log.error("job.postponed", extra={**ids, "cause": str(refusal)})
    except Exception:
        log.exception("job.crashed", extra=ids)
    else:
        return True
    return False
