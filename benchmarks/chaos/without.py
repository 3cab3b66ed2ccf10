"""`python -m benchmarks.chaos.without GUARD COMMAND` is `countersign COMMAND` less one guard."""

import sys
from contextlib import suppress
from typing import Any
from unittest.mock import patch

from assistant.ledger.actions import Actions
from assistant.ledger.leases import Leases
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Actor
from assistant.ledger.tables import actions
from assistant.service.execution.attempt import Try
from countersign.cli import main


def _start() -> None:
    """Nothing records that a step is about to pass its point of no return."""
    patch.object(Try, "start", lambda self: None).start()


def _fence() -> None:
    """A worker that has been replaced may still write, and goes on though its start is refused."""
    start = Try.start

    def regardless(self: Try) -> None:
        with suppress(Exception):
            start(self)

    patch.object(Leases, "check", lambda self, lease: None).start()
    patch.object(Try, "start", regardless).start()


def _first_decision() -> None:
    """A decision overwrites one that was made since the action was read."""
    move = Actions.move

    def overwrite(
        self: Actions, action: Action, status: ActionStatus, by: Actor, **changes: Any
    ) -> Action:
        if by != ASSISTANT:
            as_read = actions.update().values(status=action.status, revision=action.revision)
            self.connection.execute(as_read.where(actions.c.id == action.id))
        return move(self, action, status, by, **changes)

    patch.object(Actions, "move", overwrite).start()


GUARDS = {"start": _start, "fence": _fence, "first-decision": _first_decision}

if __name__ == "__main__":
    GUARDS[sys.argv.pop(1)]()
    main()
