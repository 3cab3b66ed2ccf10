"""Bulletins as a person should see them now."""

from collections.abc import Sequence
from dataclasses import replace

from assistant.ledger.bulletins import Bulletin
from assistant.ledger.database import Transaction
from assistant.ledger.records import Request, RequestStatus
from assistant.service import Service
from assistant.service.reading import queries
from assistant.service.requests.outcome import FORGOTTEN, outcome


def with_runs(service: Service, tx: Transaction, found: Sequence[Bulletin]) -> list[Bulletin]:
    """One that reports a run takes its words from that request, which can still change."""
    named = tx.requests.named([each.request_id for each in found])
    runs = {run.id: run for run in queries.with_actions(service, tx, named)}
    return [_told(tx, it, runs.get(it.request_id)) if it.request_id else it for it in found]


def _told(tx: Transaction, bulletin: Bulletin, run: Request | None) -> Bulletin:
    if not run:
        return replace(bulletin, outcome=FORGOTTEN)
    silence = "The model gave no answer." if run.status is RequestStatus.DONE else ""
    text = run.error or run.answer or silence
    failed = run.status is RequestStatus.FAILED
    can_retry = failed and tx.requests.is_last(run)
    return replace(bulletin, run=run, outcome=outcome(run), text=text, can_retry=can_retry)
