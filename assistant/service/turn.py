"""One run of the agents on one request, and all that they may do to the ledger."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from assistant.actions import kind_of
from assistant.actions.ask_user import AskUser
from assistant.actions.kind import Unclear
from assistant.errors import Invalid
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.records import Action, Request, RequestStatus
from assistant.service import Service, plans, review, standing

MAX_ACTIONS = 50


class TurnFailed(Exception):
    """The request cannot go on. The message tells the person why, and what to do."""


class TurnCancelled(Exception):
    """The person cancelled the request while the agents were working."""


@dataclass(frozen=True)
class Turn:
    service: Service
    lease: Lease
    request: Request
    earlier: Sequence[Request]  # the thread so far, with the actions
    summary: str = ""  # of what came before `earlier`

    @property
    def anchor(self) -> datetime:
        """What "tomorrow" is counted from, however late the agents run."""
        return self.service.local(self.request.created_at)

    def note_progress(self) -> None:
        """A request that gets further than before is not what brought the earlier workers down."""
        if self.request.starts:
            with self.service.write(self.lease) as tx:
                self.still_running(tx)
                tx.requests.update(self.request.id, starts=1)

    def actions(self) -> dict[str, Action]:
        """The request's actions, by the key of the tool call that proposed each."""
        with self.service.ledger.read() as tx:
            return tx.actions.by_call(self.request.id)

    def propose(self, call_key: str, tool: str, args: Mapping[str, Any]) -> Action:
        """Make a pending action of a tool call, or join the call to an equal earlier one."""
        try:
            kind = kind_of(tool).resolve(args, self.anchor, self.service.accounts)
        except Unclear as unclear:
            # The call becomes the question. Left to the model, the choice could be a guess.
            return self.propose(call_key, AskUser.tool, {"question": unclear.question})
        kind, effect = review.look(self.service, kind)
        strangers = review.strangers(self.service, self.request.thread_id, kind)
        with self.service.write(self.lease) as tx:
            self.still_running(tx)
            earlier = tx.actions.of_requests(self.request.id)
            action = next((each for each in earlier if _equal(each, tool, effect.args)), None)
            if action is None:
                if len(earlier) >= MAX_ACTIONS:
                    raise Invalid({tool: f"A request may propose at most {MAX_ACTIONS} actions."})
                warnings = review.from_ledger(self.service, tx, self.request, kind)
                effect = replace(effect, warnings=(*effect.warnings, *strangers, *warnings))
                action = tx.actions.add(self.request, tool, effect, role=plans.role_of(tool))
                action = standing.on_proposed(self.service, tx, self.request, action)
            tx.actions.link(action, call_key)
        return action

    def still_running(self, tx: Transaction) -> Request:
        request = tx.requests.get(self.request.id)
        if request.status is not RequestStatus.RUNNING:
            raise TurnCancelled
        return request


def _equal(action: Action, tool: str, args: Mapping[str, Any]) -> bool:
    known = (_essence(action.proposed_args), _essence(action.effect.args))
    return action.tool == tool and _essence(args) in known


def _essence(args: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments without what makes no difference: spacing, and people's order and case."""
    return {
        name: sorted(map(str.lower, value)) if isinstance(value, list) else str(value).split()
        for name, value in args.items()
    }
