"""One run of the agents on one request, and all that they may do to the ledger."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from assistant.access import delegates
from assistant.accounts import Accounts
from assistant.accounts.connecting import AccountError
from assistant.accounts.missing import Missing, passing_over
from assistant.accounts.tools import ToolAnswer
from assistant.actions import kind_of
from assistant.actions.ask_user import AskUser
from assistant.actions.forms import SEND_AT
from assistant.actions.kind import Kind, Unclear
from assistant.actions.tools.call import Call
from assistant.dates import DateError
from assistant.errors import Invalid, NotFound, Refusal, Unavailable
from assistant.ledger import uploads
from assistant.ledger.database import Transaction
from assistant.ledger.leases import Lease
from assistant.ledger.records import OWNERS, Action, ActionStatus, Request, RequestStatus, Role
from assistant.service import Service
from assistant.service.decisions import away, review, timing
from assistant.service.delegates import proposing, sources
from assistant.service.delegates.retelling import Reteller
from assistant.service.requests import absences, refusals
from assistant.service.requests.refusals import Proposal

MAX_ACTIONS = 50
_SENT = (ActionStatus.DONE, ActionStatus.FAILED)
_GRANT_ENDED = (
    "The grant of the delegate who asked has ended, so the assistant does not go on with this "
    "request. Its cards can still be decided. For the rest, send a request of your own."
)


class TurnFailed(Exception):
    """The request cannot go on. The message tells the person why, and what to do."""


class TurnCancelled(Exception):
    """The person cancelled the request while the agents were working."""


@dataclass
class _Known:
    """What needs no second look. While the turn has the lease, only it can add a call."""

    actions: dict[str, Action] | None = None
    private: bool = False  # once a thread is private it stays so
    sources: set[str] = field(default_factory=set)  # that this turn has noted
    lock: threading.Lock = field(default_factory=threading.Lock)


@dataclass(frozen=True)
class Turn:
    service: Service  # narrowed, if a delegate has asked
    lease: Lease
    request: Request
    earlier: Sequence[Request]  # the thread so far, with the actions
    summary: str = ""  # of what came before `earlier`
    instructions: str = ""  # what the features tell every agent
    holder: str | None = None  # the agent that has the conversation, if not the supervisor
    origin: str = ""  # who asked
    save_state: Callable[[Transaction], None] = lambda tx: None  # of the graph
    _known: _Known = field(default_factory=_Known)

    @property
    def anchor(self) -> datetime:
        """What "tomorrow" is counted from, however late the agents run."""
        return self.service.local(self.request.created_at)

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Change the ledger together with the graph's state, so that a replay finds both."""
        with self.service.write(self.lease) as tx:
            yield tx
            self.save_state(tx)

    @contextmanager
    def passing_over(self) -> Iterator[Missing]:
        """Go on without an account that is away. The outcome says so, whatever a model does."""
        with passing_over() as missing:
            try:
                yield missing
            finally:
                if missing:
                    with self.service.write(self.lease) as tx:
                        absences.record(tx, self.request.id, missing)

    def note_progress(self) -> None:
        """A request that gets further than before is not what brought the earlier workers down."""
        # The first run may have died with an answer unsaved, so the second proves nothing.
        if self.request.starts > 1:
            with self.service.write(self.lease) as tx:
                self.still_running(tx)
                tx.requests.update(self.request.id, starts=1)

    def actions(self, *, afresh: bool = False) -> dict[str, Action]:
        """The request's actions as last read, by the key of the tool call that proposed each.

        They hold only what these agents may hear.
        """
        with self._known.lock:
            if afresh or self._known.actions is None:
                with self.service.ledger.read() as tx:
                    retold = Reteller(self.service, tx).action
                    stored = tx.actions.by_call(self.request.id)
                    self._known.actions = {key: retold(each) for key, each in stored.items()}
            return self._known.actions

    def is_private(self) -> bool:
        if not self._known.private:
            with self.service.ledger.read() as tx:
                if tx.threads.is_private(self.request.thread_id):
                    self._known.private = True
        return self._known.private

    def make_private(self) -> None:
        """Call this before anything is read, so that no crash can come between the two."""
        if not self._known.private:
            with self.service.write(self.lease) as tx:
                tx.threads.make_private(self.request.thread_id)
            self._known.private = True

    def note_mail_read(self, ids: Iterable[str]) -> None:
        """For the ids of mails or files. A list of several accounts' mail points to none."""
        accounts, holders = self.service.accounts, set()
        for each in ids if accounts.several else ():
            with suppress(NotFound):
                if not uploads.ID.fullmatch(each):
                    holders.add(accounts.of_message(each).name)
        if len(holders) == 1:
            with self.service.write(self.lease) as tx:
                tx.threads.note_read(self.request.thread_id, *holders)

    def note_sources(self, found: Iterable[str]) -> None:
        """For all that a tool is about to show the agents. It decides who may see their cards."""
        if new := sources.as_read_on(self.service, found) - self._known.sources:
            with self.service.write(self.lease) as tx:
                tx.threads.note_sources(self.request.thread_id, new)
            self._known.sources.update(new)

    def needs_decision(self, call: type[Kind], *, written_in_public: bool = False) -> bool:
        """A call that was written before the thread became private can give none of that away."""
        accounts = self.service.accounts
        if self.instructions and issubclass(call, Call):  # they hold the owner's preferences
            endpoint = call.endpoint(accounts)
            if not (endpoint.trusted or endpoint.sees_preferences):
                self.make_private()
                return True
        return call.needs_decision(accounts, private=not written_in_public and self.is_private())

    def call_freely(self, call: type[Kind], args: Mapping[str, Any]) -> ToolAnswer:
        """For a call that needs no decision. It leaves no row, and a replay may make it again."""
        if call.returns_private_data(self.service.accounts):
            self.make_private()
            self.note_sources([OWNERS])
        kind = call.resolve(args, self.anchor)
        with self.service.ledger.read() as tx:
            self.still_running(tx)
        return kind.look_up(self.service.accounts)

    def propose(
        self, call_key: str, tool: str, args: Mapping[str, Any], *, reply_key: str = ""
    ) -> Action:
        """Make a pending action of a tool call, or join the call to an equal earlier one.

        `reply_key` names the model's reply: a call cannot be a correction of one made with it.
        A refusal is recorded for the person, and raised for the model. But no model can mend an
        account, so then the request fails, and a retry makes this call again.
        """
        proposal = Proposal(call_key, reply_key, tool, args)
        try:
            return self._propose(proposal)
        except Unavailable:
            raise
        except (Refusal, DateError) as error:
            if kind_of(tool).role is not Role.QUESTION and not self._repeats(proposal):
                refused = refusals.describe(self.service, proposal, error)
                with self.write() as tx:
                    self.still_running(tx)
                    refusals.record(tx, self.request.id, proposal, refused)
            if isinstance(error, AccountError):
                raise TurnFailed(str(error)) from error
            raise

    def _repeats(self, proposal: Proposal) -> bool:
        """A change that has been made is refused the second time, and yet nothing is missing."""
        try:
            kind, _ = self._read(proposal, None)
        except (Refusal, DateError):
            return False
        return any(_equal(action, kind) for action in self.actions().values())

    def _read(self, proposal: Proposal, accounts: Accounts | None) -> tuple[Kind, datetime | None]:
        """A mail's time is none of its arguments, so that it can change without a new look."""
        kind, args = kind_of(proposal.tool), dict(proposal.args)
        when = args.pop(SEND_AT, None) if kind.can_be_set_for_later else None
        resolved = kind.resolve(args, self.anchor, accounts)
        send_at = timing.read(
            self.service, kind.tool, resolved.arguments(), when or "", self.anchor
        )
        return resolved, send_at

    def _propose(self, proposal: Proposal) -> Action:
        call_key, tool, thread_id = proposal.call, proposal.tool, self.request.thread_id
        if kind_of(tool).reads_accounts:
            self.make_private()
        try:
            with self.passing_over(), away.looking() as missing:
                kind, send_at = self._read(proposal, self.service.accounts)
                kind = kind.after_reading(self.service.accounts, self._accounts_read())
                kind, effect = review.look(self.service, kind, missing)
                if self.service.delegate:
                    kind, effect, cautions = proposing.on_the_whole(
                        self.service, thread_id, kind, effect
                    )
                else:
                    cautions = review.strangers(self.service, thread_id, kind, missing)
        except Unclear as unclear:
            # The call becomes the question. Left to the model, the choice could be a guess.
            question = {"question": unclear.question}
            return self._propose(replace(proposal, tool=AskUser.tool, args=question))
        # Asking the same again is how an agent watches for a change, so it gets a new card.
        polls = kind.is_read_only(self.service.accounts)
        with self.write() as tx:
            self.still_running(tx)
            self.check_grant(tx)
            earlier = tx.actions.of_requests(self.request.id)
            joinable = (each for each in earlier if not (polls and each.status in _SENT))
            same = (each for each in joinable if _equal(each, kind) and _in_time(each, send_at))
            action = next(same, None)
            if action is None:
                check_room(len(earlier) + 1, tool)
                warnings = review.from_ledger(self.service.whole, tx, self.request, kind)
                effect = replace(effect, warnings=(*effect.warnings, *cautions, *warnings))
                effect = review.after_reading(effect, kind, tx.threads.accounts_read(thread_id))
                asked = (each.prompt for each in (*self.earlier, self.request))
                drawn_on = sources.of_card(self.service, tx, kind, proposal.args, thread_id, asked)
                effect = replace(effect, sources=drawn_on)
                if self.service.delegate:
                    proposing.check_covered(self.service, kind, effect)
                action = tx.actions.add(self.request, tool, effect, role=kind.role, send_at=send_at)
                # Only now, or the first card would warn of what it has yet to bring in.
                if kind.calls_server and kind.returns_private_data(self.service.accounts):
                    tx.threads.make_private(thread_id)
                    tx.threads.note_sources(thread_id, [OWNERS])
                action = self.service.whole.on_proposed(tx, action)
                refusals.replace_earlier(tx, self.request.id, proposal)
            tx.actions.link(action, call_key)
            action = Reteller(self.service, tx).action(action)
        with self._known.lock:
            if self._known.actions is not None:
                self._known.actions = {**self._known.actions, call_key: action}
        return action

    def _accounts_read(self) -> Sequence[str]:
        if not self.service.accounts.several:
            return ()
        with self.service.ledger.read() as tx:
            return tx.threads.accounts_read(self.request.thread_id)

    def check_grant(self, tx: Transaction) -> None:
        asker = self.service.delegate and delegates.named(tx, self.service.delegate.name)
        if self.service.delegate and not (asker and asker.is_live(self.service.local(tx.now))):
            raise TurnFailed(_GRANT_ENDED)

    def still_running(self, tx: Transaction) -> Request:
        request = tx.requests.get(self.request.id)
        if request.status is not RequestStatus.RUNNING:
            raise TurnCancelled
        return request


def check_room(actions: int, field: str) -> None:
    """For a request that would then have so many. The fault is laid on `field`."""
    if actions > MAX_ACTIONS:
        limit = f"A request may propose at most {MAX_ACTIONS} actions."
        raise Invalid({field: limit}, code="limit_reached")


def _equal(action: Action, kind: Kind) -> bool:
    if action.tool != kind.tool:
        return False
    known = (kind.essence(action.proposed_args), kind.essence(action.effect.args))
    return kind.essence(kind.arguments()) in known


def _in_time(action: Action, send_at: datetime | None) -> bool:
    """The same mail for another time is another mail, unless only the person has set the time."""
    return send_at == action.send_at or (send_at is None and not action.changes_wanted)
