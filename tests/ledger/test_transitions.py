"""A state machine: people decide and cancel, while workers act, crash and freeze.

It knows the rules only as the manual states them, and counts mail where it leaves.
"""

from collections import Counter
from contextlib import suppress
from dataclasses import replace
from email import message_from_bytes

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from assistant.accounts.mail import Handover, MaybeSent, NotSent
from assistant.actions.mail.send_email import SendEmail
from assistant.errors import Conflict
from assistant.ledger.backends import Mode
from assistant.ledger.backends.sqlite import SYNCHRONOUS
from assistant.service.decisions import decide, review
from assistant.service.execution.claim import carry_out
from assistant.service.reading import queries
from assistant.service.requests import submit
from tests.support.rig import OWNER, Killed

MOVES = {
    "pending": {"pending", "approved", "rejected", "withdrawn"},
    "approved": {"running", "pending", "withdrawn"},
    "running": {"done", "partial", "failed", "unknown", "approved", "pending"},
    "unknown": {"done", "partial", "abandoned", "approved"},
}
NEEDS = {"approve": "pending", "edit": "pending", "reject": "pending", "undo": "approved"}
NEEDS |= dict.fromkeys(["done", "abandoned", "retry"], "unknown") | {"propose again": "failed"}
FAULTS = ["none", "put off", "refused", "silent, sent", "silent, lost"]
FAULTS += [f"{fault} {at}" for fault in ("crash", "freeze") for at in ("early", "marked", "sent")]


class Machine(RuleBasedStateMachine):
    def __init__(self, rig, reached):
        super().__init__()
        self.rig, self.reached = rig, reached
        self.service = replace(rig.service, accounts=replace(rig.service.accounts, transport=self))
        self.fault = "none"
        self.allowed, self.sent = Counter(), Counter()  # by subject, which each edit renews
        self.subjects = 0
        self.views = []  # every state of an action that someone has seen
        self.lines = []

    def send(self, sender, recipients, content, commit):
        fault, self.fault = self.fault, "none"
        if fault in ("put off", "refused"):
            raise NotSent(fault, transient=fault == "put off")
        self.strike(fault, "early")
        commit()
        self.strike(fault, "marked")
        if fault != "silent, lost":
            self.sent[message_from_bytes(content)["Subject"]] += 1
        if fault.startswith("silent"):
            raise MaybeSent(fault)
        self.strike(fault, "sent")
        return Handover(recipients, {}, "250 OK")

    def strike(self, fault, at):
        if fault == f"crash {at}":
            raise Killed
        if fault == f"freeze {at}":
            self.rig.clock.pass_(seconds=11)
            for action in self.actions():
                carry_out(self.service, action)

    def actions(self):
        return self.rig.request(self.request).actions

    def subject(self):
        self.subjects += 1
        return f"Mail {self.subjects}"

    @initialize(head_start=st.sampled_from(["silent, lost", "freeze sent", "refused", None]))
    def propose(self, head_start):
        """Chance alone would seldom get as far as an unknown or a failed action."""
        self.seen_until = max((entry.seq for entry in self.rig.history()), default=0)
        self.request = submit.submit(self.service, "Write to Bob", OWNER)
        args = {"to": ["bob@example.com"], "subject": self.subject(), "body": "Hello"}
        _, effect = review.look(self.service, SendEmail.resolve(args, self.service.now()))
        with self.service.write() as tx:
            self.views.append(tx.actions.add(self.request, "send_email", effect))
        if head_start:
            self.decide(self.views[0], "approve")
            self.fault = head_start
            carry_out(self.service, self.views[0])

    @rule(data=st.data())
    def a_person_decides(self, data):
        current = self.actions()[-1]
        fitting = [what for what, status in NEEDS.items() if status == current.status]
        self.decide(current, data.draw(st.sampled_from(fitting or sorted(NEEDS))))

    @rule(data=st.data(), what=st.sampled_from(sorted(NEEDS)))
    def a_stale_page_decides(self, data, what):
        self.decide(self.views[data.draw(st.integers(0, len(self.views) - 1))], what)

    def decide(self, view, what):
        before = self.rig.action(view)
        fits = (before.status, before.revision) == (NEEDS[what], view.revision)
        too_late = before.begun and what in ("undo", "edit")
        if not fits or too_late or before.followed_by:
            with pytest.raises(Conflict):
                self.apply(view, what)
            assert self.rig.action(view) == before
            return
        after = self.apply(view, what)
        if after.status == "approved":
            self.allowed[after.effect.args["subject"]] += 1
        if what == "undo":
            self.allowed[after.effect.args["subject"]] -= 1

    def apply(self, view, what):
        target = (self.service, view.id)
        if what == "undo":
            return decide.undo(*target, view.revision, OWNER)
        if what == "propose again":
            return decide.propose_again(*target, view.revision, {"subject": self.subject()}, OWNER)
        if NEEDS[what] == "unknown":
            return decide.settle(*target, what, view.revision, OWNER)
        args = {"subject": self.subject()} if what == "edit" else None
        return decide.decide(*target, decide.Decision(what, view.revision, args), OWNER)

    @rule(fault=st.sampled_from(FAULTS), data=st.data())
    def a_worker_tries(self, fault, data):
        self.fault = fault
        self.rig.clock.pass_(seconds=data.draw(st.sampled_from([600, 0])))
        with suppress(Killed):
            carry_out(self.service, self.actions()[-1])
        self.fault = "none"

    @precondition(lambda self: len(self.lines) > 6)
    @rule()
    def the_request_is_cancelled(self):
        for action in self.actions():
            withdrawn = action.status == "approved" and not action.begun
            self.allowed[action.effect.args["subject"]] -= withdrawn
        submit.cancel(self.service, self.request.id, OWNER)

    @invariant()
    def no_mail_leaves_more_often_than_it_was_approved(self):
        assert self.sent <= +self.allowed

    @invariant()
    def a_status_claims_no_more_than_is_so(self):
        for action in self.actions():
            self.views.append(action)
            went = self.sent[action.effect.args["subject"]] > 0
            if action.status == "done" and "You confirmed" not in action.receipt.summary:
                assert went
            if action.status in ("pending", "rejected", "withdrawn", "failed"):
                assert action.doubt or not went

    @invariant()
    def the_history_only_grows_and_holds_only_allowed_moves(self):
        lines = list(queries.history(self.service, self.seen_until))
        assert lines[: len(self.lines)] == self.lines
        self.lines = lines
        for action in self.actions():
            status, revision = "pending", 1
            for line in [line for line in lines if line.action_id == action.id][1:]:
                moved = line.event.removeprefix("action.")
                self.reached.add(moved)
                if moved != "late_receipt":
                    assert moved in MOVES[status]
                    assert moved not in ("pending", "unknown") or line.detail["revision"] > revision
                    status, revision = moved, line.detail["revision"]
            assert (status, revision) == (action.status, action.revision)

    def teardown(self):
        """Once the faults stop, nothing that was approved is left undone."""
        if not self.views:
            return
        for _ in range(2):
            self.rig.clock.pass_(minutes=10)
            for action in self.actions():
                carry_out(self.service, action)
        assert not {"approved", "running"} & {action.status for action in self.actions()}
        self.no_mail_leaves_more_often_than_it_was_approved()


def test_no_order_of_events_breaks_the_rules(rig, monkeypatch):
    reached = set()
    # Thousands of commits, and no power cut among the faults.
    monkeypatch.setitem(SYNCHRONOUS, Mode.WRITE, "OFF")
    run_state_machine_as_test(
        seed(1)(lambda: Machine(rig, reached)),
        settings=settings(
            max_examples=60,
            stateful_step_count=20,
            deadline=None,
            phases=[Phase.generate],  # shrinking a failure would take many minutes
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    assert reached >= set.union(*MOVES.values()) - {"partial"} | {"late_receipt"}
