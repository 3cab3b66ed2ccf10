"""`python -m benchmarks.chaos.without GUARD COMMAND` is `countersign COMMAND` less one guard."""

import sys
from contextlib import suppress
from typing import Any
from unittest.mock import patch

from assistant.errors import Conflict
from assistant.ledger.actions import Actions
from assistant.ledger.leases import Leases
from assistant.ledger.records import ASSISTANT, Action, ActionStatus, Actor
from assistant.ledger.tables import actions
from countersign.cli import main


def _mark() -> None:
    """Nothing records that the final dot is about to be sent."""
    patch.object(Actions, "commit", lambda self, action, step: None).start()


def _fence() -> None:
    """A worker that has been replaced may still write, and so still send."""
    commit = Actions.commit

    def regardless(self: Actions, action: Action, step: str) -> None:
        with suppress(Conflict):
            commit(self, action, step)

    patch.object(Leases, "check", lambda self, lease: None).start()
    patch.object(Actions, "commit", regardless).start()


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


GUARDS = {"mark": _mark, "fence": _fence, "first-decision": _first_decision}

if __name__ == "__main__":
    GUARDS[sys.argv.pop(1)]()
    main()
