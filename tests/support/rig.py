"""The whole product in the test's own thread, with a clock that the test sets."""

from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cached_property

import pytest

from assistant.accounts.mail import Query
from assistant.errors import Invalid, Refusal
from assistant.ledger.records import Actor
from assistant.service.decisions.decide import Decision, decide
from assistant.service.execution import sweep
from assistant.service.execution.chores import do_chores
from assistant.service.execution.claim import carry_out
from assistant.service.reading import queries
from assistant.service.requests.advance import advance
from assistant.service.requests.submit import submit
from countersign.settings import Settings
from countersign.wiring import wire

OWNER = Actor("owner", "api")
TOKEN = "the-owners-token"
MAIL = 'Email bob@example.com with subject "Hi" and body "Hello"'
EVENT = "Schedule a review tomorrow at 2pm"
MAIN_JOB = (
    "Schedule a design review next Tuesday at 2pm with bob@example.com "
    "and email him a reminder to bring the mockups"
)


class Killed(BaseException):
    """Nothing in the product catches this, so it stands in for kill -9."""


class Clock:
    def __init__(self):
        self.now = datetime(2027, 1, 6, 9, 0, tzinfo=UTC)  # Wednesday, 10:00 in Berlin

    def __call__(self):
        return self.now

    def pass_(self, **duration):
        self.now += timedelta(**duration)


class Rig:
    def __init__(self, home, clock, **settings):
        defaults = {
            "token": TOKEN,
            "email": "me@example.org",
            "timezone": "Europe/Berlin",
            "undo_seconds": 0,
        }
        self.home, self.clock = home, clock
        self.app = wire(
            Settings.model_validate({"home": home, **defaults, **settings}), clock=clock
        )
        self.service = self.app.service
        self.ledger = self.service.ledger

    @cached_property
    def runner(self):
        return self.app.runner()

    def work(self):
        """Do what a worker would, until nothing is due."""
        while self.carry_out() or self.advance():
            pass

    def carry_out(self):
        due = sweep.due_actions(self.service).values()
        for action in due:
            carry_out(self.service, action)
        return self.do_chores() or bool(due)

    def do_chores(self):
        due = sweep.due_chores(self.service).values()
        for action in due:
            do_chores(self.service, action)
        return bool(due)

    def advance(self):
        with self.ledger.read() as tx:
            due = tx.threads.due(100)
        for thread_id in due:
            advance(self.service, self.runner, thread_id)
        return bool(due)

    def ask(self, text, thread_id=None):
        request = submit(self.service, text, OWNER, thread_id)
        self.work()
        return self.request(request)

    def proposal(self, text):
        [action] = self.ask(text).actions
        return action

    def record(self, action, decision_type, **details):
        """Decide, but let no worker run yet."""
        decision = Decision(decision_type, action.revision, **details)
        return decide(self.service, action.id, decision, OWNER)

    def decide(self, action, decision_type, **details):
        self.record(action, decision_type, **details)
        self.work()
        return self.action(action)

    def request(self, request):
        return queries.request(self.service, request.id)

    def request_of(self, action):
        return queries.request(self.service, action.request_id)

    def action(self, action):
        return queries.action(self.service, action.id)

    def rows(self, table):
        with self.ledger.read() as tx:
            return tx.connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar()

    def history(self):
        return list(queries.history(self.service))

    def events(self):
        start = datetime(2027, 1, 1, tzinfo=UTC)
        calendar = self.service.accounts.calendar
        return calendar.between(start, start + timedelta(days=365), fresh=True).events

    def sent(self):
        return list(self.service.accounts.mailbox.search(Query(folder="sent"), 0, 100).items)


def by_tool(request):
    """The event and the mail of the main job, whichever was proposed first."""
    return sorted(request.actions, key=lambda action: action.tool)


def codes(action):
    return [warning.code for warning in action.effect.warnings]


@contextmanager
def refused(code):
    """The block must raise a refusal with this code."""
    with pytest.raises(Refusal) as caught:
        yield caught
    assert caught.value.code == code, caught.value


@contextmanager
def at_fault(*fields):
    """The block must raise Invalid for exactly these fields."""
    with pytest.raises(Invalid) as caught:
        yield caught
    assert caught.value.fields.keys() == set(fields), caught.value
