"""A state machine: people decide, while workers act, crash, freeze and wake, and writes land late.

It knows the rules only as the manual states them, and counts effects where they happen.
"""

import os
import shutil
from collections import Counter
from datetime import date, timedelta
from itertools import count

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

from assistant.errors import Conflict, Invalid, NotFound
from assistant.ledger.backends import Mode
from assistant.ledger.backends.sqlite import SYNCHRONOUS
from assistant.service.decisions import decide, setbacks, settling
from assistant.service.reading import queries
from assistant.service.requests import submit
from tests.support import plans
from tests.support.faults import FAULTS, LOOK, REVIEW, World
from tests.support.inbox import deliver, received
from tests.support.meetings import MINE, entry, ics
from tests.support.rig import OWNER

MOVES = {
    "pending": {"pending", "approved", "rejected", "withdrawn"},
    "approved": {"running", "pending", "withdrawn", "partial", "failed", "unknown"},
    "running": {"done", "partial", "failed", "unknown", "approved", "pending"},
    "unknown": {"done", "partial", "abandoned", "approved", "unknown"},
    "partial": {"done"},
}
NO_MOVES = ("late_receipt", "receipt_updated", "confirmed", "dismissed", "stopping")
NEEDS = {"approve": "pending", "edit": "pending", "reject": "pending", "undo": "approved"}
AGAIN = {"failed": "propose again", "partial": "finish"}
NEEDS |= dict.fromkeys(["done", "abandoned", "retry"], "unknown")
NEEDS |= {what: status for status, what in AGAIN.items()}
NOT_DONE = ("pending", "rejected", "withdrawn", "failed")
SERIAL = count(1)

# Hypothesis prefers the first of any choice. Here every story is wanted as much as any other.
chance = st.randoms(use_true_random=True, note_method_calls=True)
# These leave something hanging, and so make for long stories.
HANGING = ("lands late", "freeze started", "freeze written")


def faults(rng):
    """For the writes of one try: some go well, and the next goes wrong."""
    return [*["none"] * rng.choice([0, 0, 0, 1, 2]), rng.choice([*FAULTS, *HANGING * 4])]


class Mail:
    effects = 1
    taken_away = False  # whether another program has taken one of the things that it acts on

    def __init__(self, rig):
        self.rig, self.call = rig, plans.MAIL | self.edit()

    def edit(self):
        return {"subject": f"Mail {next(SERIAL)}"}

    def disturb(self):
        """What another program does to the account, so that the card no longer holds."""


class NewEvent(Mail):
    effects = 2  # the event and its invitation

    def __init__(self, rig):
        self.rig, self.call = rig, plans.EVENT | self.edit()

    def edit(self):
        self.day = date(2027, 2, 1) + timedelta(days=next(SERIAL))
        return {"start_time": f"{self.day} 14:00", "end_time": f"{self.day} 15:00"}

    def disturb(self):
        self.put(f"other-{next(SERIAL)}", f"{self.day:%Y%m%d}")

    def put(self, uid, day, *lines):
        (folder := self.rig.home / "calendar").mkdir(exist_ok=True)
        event = entry(*lines, uid=uid, start=f"{day}T1400", end=f"{day}T1500")
        (folder / f"{uid}.ics").write_bytes(ics(event))
        return folder / f"{uid}.ics"


class ChangedEvent(NewEvent):
    effects = 3  # the change, an invitation to those who come, and one that cancels it for Cy

    def __init__(self, rig):
        self.rig = rig
        self.file = self.put(f"review-{next(SERIAL)}", "20270112", *MINE)
        [event] = rig.events()
        people = ["bob@example.com", "dee@example.com"]
        self.call = {"tool": "update_calendar_event", "event_id": event.id, "attendees": people}

    def edit(self):
        return {"title": f"Audit {next(SERIAL)}"}

    def disturb(self):
        note = f"LOCATION:Room {next(SERIAL)}\r\nEND:VEVENT".encode()
        lines = self.file.read_bytes().splitlines(keepends=True)
        kept = b"".join(line for line in lines if not line.startswith(b"LOCATION"))
        self.file.write_bytes(kept.replace(b"END:VEVENT", note))


class Filing(Mail):
    effects = 2

    def __init__(self, rig):
        self.rig, self.ids = rig, [deliver(rig, received()) for _ in range(2)]
        rig.service.accounts.mailbox.move(self.ids[:1], "junk")  # so that each has a step
        self.call = {"tool": "file_email", "message_ids": self.ids, "folder": "trash"}

    def edit(self):
        return {"folder": "Trash"}

    def disturb(self):
        self.rig.service.accounts.mailbox.move([self.ids[-1]], "archive")
        self.taken_away = True


JOBS = (Mail, NewEvent, ChangedEvent, Filing)


class Machine(RuleBasedStateMachine):
    def __init__(self, rig, reached):
        super().__init__()
        self.rig, self.reached, self.world = rig, reached, World(rig)
        self.goes = Counter()  # by action: how often a person has said yes, less what they undid
        self.views = []  # every state of an action that someone has seen
        self.lines, self.dismissed = [], set()
        self.stopped = {}  # by action: the steps that it had begun when it was stopped

    def actions(self):
        return self.rig.request(self.request).actions

    @initialize(rng=chance)
    def an_action_is_approved_and_tried(self, rng):
        for folder in ("calendar", "mail"):
            shutil.rmtree(self.rig.home / folder, ignore_errors=True)
        with self.rig.ledger.read() as tx:
            self.seen_until = tx.history.last_seq()
        self.job = rng.choice(JOBS)(self.rig)
        [action] = plans.plan(self.rig, self.job.call)
        self.request = self.rig.request_of(action)
        self.views.append(action)
        self.decide(action, "approve")
        self.world.work(action, *faults(rng))
        self.a_worker_tries(rng)

    @precondition(lambda self: self.actions()[-1].status in NEEDS.values())
    @rule(rng=chance)
    def a_person_decides(self, rng):
        current = self.actions()[-1]
        fitting = [what for what, status in NEEDS.items() if status == current.status]
        self.decide(current, rng.choice(fitting))
        if rng.random() < 0.5:
            self.a_worker_tries(rng)

    @rule(data=st.data(), what=st.sampled_from(sorted(NEEDS)))
    def a_stale_page_decides(self, data, what):
        self.decide(self.views[data.draw(st.integers(0, len(self.views) - 1))], what)

    def decide(self, view, what):
        before = self.rig.action(view)
        if what in AGAIN.values():  # both are one call, which takes either status
            what = AGAIN.get(before.status, what)
        fits = (before.status, before.revision) == (NEEDS[what], view.revision)
        too_late = before.begun and what in ("undo", "edit", "propose again")
        too_late |= what == "finish" and not before.journal.falls_short
        if not fits or too_late or before.followed_by:
            with pytest.raises(Conflict):
                self.apply(view, what)
            assert self.rig.action(view) == before
            return
        try:
            after = self.apply(view, what)
        except (Invalid, NotFound):  # the account is no longer such that this could be proposed
            assert what in ("edit", "propose again", "finish")
            return
        if what not in ("done", "abandoned"):
            self.stopped.pop(after.id, None)
        self.goes[after.id] += (after.status == "approved" and what != "done") - (what == "undo")

    def apply(self, view, what):
        target = (self.world.service, view.id)
        if what == "undo":
            return decide.undo(*target, view.revision, OWNER)
        changes = self.job.edit() if view.tool == self.job.call["tool"] else {}
        if what in ("propose again", "finish"):
            return setbacks.propose_again(
                *target, view.revision, {} if what == "finish" else changes, OWNER
            )
        if NEEDS[what] == "unknown":
            return settling.settle(*target, what, view.revision, OWNER)
        args = changes if what == "edit" else None
        return decide.decide(*target, decide.Decision(what, view.revision, args), OWNER)

    @precondition(lambda self: self.actions()[-1].status in ("approved", "running"))
    @rule(rng=chance)
    def a_worker_tries(self, rng):
        if rng.random() < 0.3:
            self.job.disturb()
        away = rng.choice([(), (), (), REVIEW, LOOK])
        self.world.work(self.actions()[-1], *faults(rng), away=away)

    @precondition(lambda self: self.actions()[-1].status in ("approved", "running"))
    @rule()
    def the_servers_stay_away(self):
        while (action := self.actions()[-1]).status in ("approved", "running"):
            self.world.work(action, "put off", away=REVIEW | LOOK)
            self.rig.do_chores()

    @precondition(lambda self: self.world.frozen)
    @rule(place=st.sampled_from([0, -1]))
    def a_frozen_worker_wakes(self, place):
        self.world.wake(place)

    @precondition(lambda self: self.world.in_flight)
    @rule(place=st.sampled_from([0, -1]))
    def a_write_lands_late(self, place):
        self.world.land(place)

    @precondition(lambda self: len(self.lines) > 8)
    @rule()
    def the_request_is_cancelled(self):
        submit.cancel(self.world.service, self.request.id, OWNER)
        self.note_stop()

    @precondition(lambda self: self.actions()[-1].begun and self.actions()[-1].can_be_stopped)
    @rule()
    def it_is_stopped(self):
        action = self.actions()[-1]
        setbacks.stop(self.world.service, action.id, action.revision, OWNER)
        self.note_stop()

    def note_stop(self):
        action = self.actions()[-1]
        self.stopped[action.id] = set(action.journal)

    @invariant()
    def what_was_stopped_begins_no_further_step(self):
        """A late receipt, of a mail that was to be sent again, adds an entry but begins nothing."""
        for action in self.actions():
            if action.id in self.stopped and not action.doubt:
                steps = {name for name, entry in action.journal.items() if entry.reached}
                assert steps <= self.stopped[action.id]

    @precondition(lambda self: self.actions()[-1].status.ended and self.actions()[-1].needs_person)
    @rule()
    def it_is_dismissed(self):
        action = self.actions()[-1]
        setbacks.dismiss(self.world.service, action.id, action.revision, OWNER)
        self.dismissed.add(action.id)

    @invariant()
    def what_went_wrong_is_in_the_queue_until_it_is_dealt_with(self):
        queue = {action.id for action in queries.waiting(self.world.service, limit=1000).items}
        for action in self.actions():
            if action.status in ("failed", "partial"):
                assert (action.id in queue) != bool(
                    action.followed_by or action.id in self.dismissed
                )

    @invariant()
    def an_action_reported_as_not_done_had_no_effect_or_warns_that_it_may_have(self):
        for action in self.actions():
            if action.status in NOT_DONE or action.can_be_undone:
                assert action.doubt or not self.world.done_by(action)

    @invariant()
    def an_action_reported_as_done_had_every_effect(self):
        for action in self.actions():
            confirmed = action.receipt and "You confirmed" in action.receipt.summary
            if action.status == "done" and not (confirmed or action.follows):
                passed_over = self.job.taken_away and "Passed over" in action.receipt.summary
                assert len(self.world.done_by(action)) + passed_over >= self.job.effects

    @invariant()
    def nothing_happens_more_often_than_a_person_said(self):
        for action in self.actions():
            self.views.append(action)
            done = self.world.done_by(action)
            assert "a mail that was known to have gone" not in done
            assert done.get("calendar", 0) <= 1
            assert all(n <= self.goes[action.id] for what, n in done.items() if "@" in what)

    @invariant()
    def the_history_only_grows_and_holds_only_allowed_moves(self):
        lines = list(queries.history(self.world.service, self.seen_until))
        lines = [line for line in lines if line.action_id]
        assert lines[: len(self.lines)] == self.lines
        self.lines = lines
        for action in self.actions():
            status, revision = "pending", 1
            for line in [line for line in lines if line.action_id == action.id][1:]:
                moved = line.event.removeprefix("action.").replace("edited", "pending")
                self.reached.add(moved)
                if moved not in NO_MOVES:
                    assert moved in MOVES[status]
                    assert moved not in ("pending", "unknown") or line.detail["revision"] > revision
                    status, revision = moved, line.detail["revision"]
            assert (status, revision) == (action.status, action.revision)

    def teardown(self):
        """Once the faults stop, nothing that was approved is left undone, and the rules hold."""
        if not self.views:
            return
        while self.world.frozen:
            self.world.wake()
        for _ in range(3):
            self.world.work(self.actions()[-1])
            self.rig.do_chores()
        while self.world.in_flight:
            self.world.land()
        assert not {"approved", "running"} & {action.status for action in self.actions()}
        self.an_action_reported_as_not_done_had_no_effect_or_warns_that_it_may_have()
        self.an_action_reported_as_done_had_every_effect()
        self.nothing_happens_more_often_than_a_person_said()
        # A receipt for a version that has since been edited brings no copy, and a word brings one.
        if not any(
            e.edited or (e.receipt and "confirmed" in e.receipt.summary) for e in self.actions()
        ):
            assert len(self.rig.sent()) == len(set(self.world.receipts))


@pytest.mark.timeout(1200)
@pytest.mark.parametrize("examples", [30, pytest.param(120, marks=pytest.mark.slow)])
def test_no_order_of_events_breaks_the_rules(rig, monkeypatch, examples):
    """Set STATE_MACHINE_SEED for other orders."""
    reached = set()
    # Thousands of commits, and no power cut among the faults.
    monkeypatch.setitem(SYNCHRONOUS, Mode.WRITE, "OFF")
    run_state_machine_as_test(
        seed(int(os.environ.get("STATE_MACHINE_SEED", examples)))(lambda: Machine(rig, reached)),
        settings=settings(
            max_examples=examples,
            stateful_step_count=12,
            deadline=None,
            phases=[Phase.generate],  # shrinking a failure would take many minutes
            database=None,
            suppress_health_check=list(HealthCheck),
        ),
    )
    rare = {"failed", "pending", "late_receipt"} if examples > 100 else set()
    assert reached >= {"done", "unknown", *rare}
