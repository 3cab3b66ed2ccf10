"""The log: one JSON object a line, or plain lines in a terminal. It holds nobody's words."""

import logging
import sys
import traceback

import structlog
from structlog.typing import EventDict


def set_up_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(json_or_plain(plain=sys.stderr.isatty()))
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # on a full disk, the log is the least of it
    for package in ("approvals_ui", "assistant", "countersign", "worker"):
        logging.getLogger(package).setLevel(logging.INFO)
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)


def json_or_plain(*, plain: bool) -> logging.Formatter:
    return structlog.stdlib.ProcessorFormatter(
        foreign_pre_chain=[
            structlog.processors.TimeStamper(fmt="iso", key="time"),
            structlog.stdlib.add_log_level,
            structlog.stdlib.add_logger_name,
            structlog.stdlib.ExtraAdder(),
            _frames_only,
        ],
        processors=[
            structlog.stdlib.ProcessorFormatter.remove_processors_meta,
            structlog.dev.ConsoleRenderer(colors=False)
            if plain
            else structlog.processors.JSONRenderer(),
        ],
    )


def _frames_only(_logger: object, _level: str, entry: EventDict) -> EventDict:
    """An exception's message can quote a mail or a password. Its type and its place cannot."""
    _, error, _ = entry.pop("exc_info", None) or (None, None, None)
    lines: list[str] = []
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        lines[:0] = [*traceback.format_tb(error.__traceback__), f"{type(error).__qualname__}\n"]
        error = error.__cause__ or error.__context__
    return {**entry, "exception": "".join(lines)} if lines else entry
