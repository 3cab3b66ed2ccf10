"""Running a job that may fail."""

import logging
from collections.abc import Callable

from assistant.errors import Refusal

log = logging.getLogger(__name__)


def survive(job: Callable[[], None], **ids: str) -> bool:
    """Due work stays due in the ledger, so a job that fails is simply run again later."""
    try:
        job()
    except Refusal as refusal:
        log.error("job.postponed", extra={**ids, "cause": str(refusal)})
    except Exception:
        log.exception("job.crashed", extra=ids)
    else:
        return True
    return False
