"""What a request may spend on the model."""

from assistant.service.turn import Turn, TurnFailed


def count_model_call(turn: Turn) -> None:
    """Counted in the ledger, because a count kept in the graph restarts at each resume."""
    with turn.service.write(turn.lease) as tx:
        made = turn.still_running(tx).model_calls
        if made >= turn.service.max_model_calls:
            raise TurnFailed(
                f"The model was called {made} times without finishing, which is the limit. "
                "Retry, ask for less at once, or raise COUNTERSIGN_MAX_MODEL_CALLS."
            )
        tx.requests.update(turn.request.id, model_calls=made + 1)
