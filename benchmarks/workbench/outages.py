"""Telling a model that is out of reach from one that does badly."""

from dataclasses import dataclass

from assistant.ledger.leases import Lease
from assistant.service.requests.advance import Runner
from assistant.service.requests.turn import Turn, TurnFailed


@dataclass
class Watched:
    """Notes why a turn failed, which the ledger keeps only as a sentence."""

    runner: Runner
    cause: BaseException | None = None

    def run(self, turn: Turn) -> str | None:
        try:
            return self.runner.run(turn)
        except TurnFailed as failure:
            self.cause = failure.__cause__
            raise

    def forget(self, thread_id: str, lease: Lease) -> None:
        self.runner.forget(thread_id, lease)

    def met_outage(self, *, answered: bool) -> bool:
        """Any failed call of the model is one, unless the conversation itself is to blame."""
        from assistant.agents.models.failures import Cause, ModelFailed

        if not isinstance(self.cause, ModelFailed):
            return False
        if self.cause.cause is Cause.BAD_CALL:
            # Servers word "too long" in many ways. One that has answered can call tools.
            return not answered
        bad_answers = (Cause.CUT_OFF, Cause.EMPTY, Cause.FILTERED, Cause.REFUSED, Cause.TOO_LARGE)
        return self.cause.cause not in (Cause.CONTEXT_FULL, *bad_answers)
