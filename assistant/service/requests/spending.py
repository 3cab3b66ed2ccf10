"""What a request may spend on models, and what it has spent.

It is counted in the ledger, because a count kept in the graph restarts at each resume.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from assistant.ledger import model_calls
from assistant.ledger.database import Transaction
from assistant.ledger.model_calls import Ending, ModelCall, Tokens
from assistant.ledger.records import Request
from assistant.service import Service
from assistant.service.requests.turn import Turn, TurnFailed


@dataclass(frozen=True)
class Spending:
    calls: Sequence[ModelCall]

    @property
    def tokens(self) -> Tokens:
        return sum((call.ending.tokens for call in self.calls if call.ending), Tokens())

    @property
    def seconds(self) -> float:
        return sum(call.ending.seconds for call in self.calls if call.ending)


def spent(service: Service, request_ids: Collection[str]) -> dict[str, Spending]:
    """By request, from its start: failed calls and those before a retry are included."""
    with service.ledger.read() as tx:
        found = model_calls.of_requests(tx, request_ids)
    return {request_id: Spending(calls) for request_id, calls in found.items()}


def begin_call(turn: Turn, call: ModelCall) -> int:
    """Written beforehand, so that neither a crash nor agents side by side get past the limit."""
    service = turn.service
    service.check_settings()
    with turn.write() as tx:
        request = turn.still_running(tx)
        turn.check_grant(tx)
        if request.model_calls >= service.max_model_calls:
            raise TurnFailed(
                f"The model was called {request.model_calls} times without finishing, which is the "
                "limit. Retry, ask for less at once, or raise the limit "
                f"{service.where_set('max_model_calls')}."
            )
        if service.max_tokens and (used := _tokens_used(tx, request)) >= service.max_tokens:
            raise TurnFailed(
                f"This request has used {used:,} tokens without finishing, and its budget is "
                f"{service.max_tokens:,}. Retry to go on with a new budget, ask for less at once, "
                f"or raise the budget {service.where_set('max_tokens')}."
            )
        tx.requests.count_model_calls(request.id, 1)
        return model_calls.add(tx, request.id, call)


def end_call(turn: Turn, seq: int, ending: Ending) -> None:
    """Also for a request that was cancelled meanwhile, since the call was made all the same."""
    with turn.service.ledger.write(turn.lease, durable=False) as tx:
        model_calls.end(tx, seq, ending)
        if ending.failure:
            # If failed calls counted, a request would get half as far on a fallback model.
            tx.requests.count_model_calls(turn.request.id, -1)


def _tokens_used(tx: Transaction, request: Request) -> int:
    """The tokens of the calls that count towards the limit, which a retry resets."""
    calls = model_calls.of_requests(tx, [request.id])[request.id]
    counted = [call for call in reversed(calls) if not (call.ending and call.ending.failure)]
    return Spending(counted[: request.model_calls]).tokens.total
