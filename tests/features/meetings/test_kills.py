"""A kill before any write, or a restore, leaves no stray hold and sends nothing twice."""

import shutil
from collections import Counter
from dataclasses import replace
from itertools import count

import pytest

from assistant.features.meetings import progress
from assistant.features.meetings import service as meetings
from assistant.ledger.records import ActionStatus
from assistant.service.decisions.settling import settle
from assistant.service.execution import sweep
from assistant.service.execution.chores import do_chores
from assistant.service.execution.claim import carry_out
from tests.support.faults import FAULTS, World
from tests.support.offers import TIMES, picks, proposes
from tests.support.rig import OWNER, Killed


class Mortal:
    """A worker that dies just before its `last` write, be it to the ledger or to an account."""

    def __init__(self, host, last):
        self.host, self.left = host, last
        real = host.rig.service.accounts
        accounts = replace(
            real,
            calendar=self.Account(real.calendar, "apply", self.write),
            transport=self.Account(real.transport, "send", self.write),
        )
        self.service = replace(host.rig.service, accounts=accounts)

    class Account:
        def __init__(self, real, name, write):
            def writing(*args):
                *args, start = args
                return getattr(real, name)(*args, lambda: (start(), write()))

            self.real = real
            setattr(self, name, writing)

        def __getattr__(self, name):
            return getattr(self.real, name)

    def write(self, tx=None):
        self.left -= 1
        if self.left == 0:
            raise Killed

    def work(self, ask):
        service = self.service
        try:
            with service.ledger.with_each_write(self.write):
                for action in sweep.due_actions(service).values():
                    carry_out(service, action)
                for action in sweep.due_chores(service).values():
                    do_chores(service, action)
                progress.check_due(service, ask)
        except Killed:
            self.host.rig.clock.pass_(minutes=2)
            self.work(ask)


def settle_truthfully(host):
    rig = host.rig
    with rig.ledger.read() as tx:
        unknown = tx.actions.having(ActionStatus.UNKNOWN)
    for action in unknown:
        arrived = any(action.key in mail["Message-ID"] for mail in host.smtp.mails)
        settle(rig.service, action.id, "done" if arrived else "retry", action.revision, OWNER)


def offer(host):
    host.rig.record(host.card(), "approve")
    return None, TIMES, [], ["Kick-off"]


def booking(host):
    host.send()
    host.receive()
    return picks(2), [], [("Kick-off", "Tue 12 12:00")], ["Invitation: Kick-off"]


def new_offer(host):
    host.add("Trip", "2027-01-22T10:00", "2027-01-22T18:00")
    host.send()
    host.receive()
    return proposes("22 January"), ["Fri 22 09:00"], [("Trip", "Fri 22 10:00")], ["Re: Kick-off"]


def nudge(host):
    host.send()
    host.rig.clock.pass_(days=3)
    return None, TIMES, [], ["Re: Kick-off"]


def lapse(host):
    host.send()
    host.rig.clock.pass_(days=8)
    return None, [], [], []


@pytest.mark.slow
@pytest.mark.parametrize(
    ("stage", "rounds"), [(offer, 1), (booking, 2), (new_offer, 2), (nudge, 2), (lapse, 1)]
)
def test_a_kill_before_any_write(host, stage, rounds, tmp_path):
    reading, holds, events, subjects = stage(host)
    home, now, earlier = host.rig.home, host.rig.clock.now, len(host.smtp.envelopes)

    def ask(model, instructions, text, answer, noun):
        return answer.model_validate_json(reading["function"]["arguments"])

    for last in count(1):
        shutil.copytree(home, tmp_path / f"life{last}")
        host.rig, host.rig.clock.now = host.open_rig(f"life{last}"), now
        del host.smtp.envelopes[earlier:]
        worker = Mortal(host, last)
        for done in range(rounds + 1):  # the one more is for getting over the kill
            if survived := done == rounds and worker.left > 0:
                break
            host.rig.clock.pass_(minutes=5)
            worker.work(ask)
            settle_truthfully(host)
            for card in host.cards:
                host.rig.record(card, "approve")
        sent = [mail["Subject"] for mail in host.smtp.mails[earlier:]]
        assert (host.holds, host.meetings, sent, host.cards) == (holds, events, subjects, []), last
        if survived:
            break
    assert last > 4


@pytest.mark.slow
@pytest.mark.parametrize("write", [0, 2, 3], ids=["first hold", "last hold", "mail"])
def test_whatever_befalls_a_write_calling_the_offer_off_leaves_no_hold(host, write):
    host.rig.record(card := host.card(), "approve")
    shutil.copytree(host.rig.home, kept := host.rig.home.with_name("kept"))
    for fault in FAULTS:
        shutil.copytree(kept, kept.with_name(fault))
        host.rig = host.open_rig(fault)
        world = World(host.rig)
        world.work(card, *["none"] * write, fault, after_seconds=0)
        meetings.cancel(host.rig.service, host.offer.id, OWNER)
        world.work(card)
        host.look()
        while world.frozen:
            world.wake()
        while world.in_flight:
            world.land()
        progress.release_strays(host.rig.service)
        mails = Counter({it: n for it, n in world.done_by(card).items() if it != "calendar"})
        assert (host.holds, mails.total() <= (write == 3 or fault == "none")) == ([], True), fault


def test_an_offer_that_was_made_since_the_backup_goes_on(host):
    rig = host.rig
    backup = rig.app.backups.make()
    host.send()
    host.answer(reading=picks(2))
    rig.app.backups.restore(rig.service, backup, OWNER)
    host.look(minutes=5)
    rig.decide(*host.cards, "approve")
    assert (host.holds, host.meetings) == ([], [("Kick-off", "Tue 12 12:00")])


def test_an_offer_that_was_booked_since_the_backup_stays_booked(host):
    rig = host.rig
    host.send()
    [card] = host.answer(reading=picks(2))
    backup = rig.app.backups.make()
    rig.decide(card, "approve")
    rig.app.backups.restore(rig.service, backup, OWNER)
    back = rig.decide(rig.action(card), "approve")
    assert "This offer has ended. It was booked for" in back.effect.warnings[-1].message
    host.look(days=3)
    assert (back.status, host.offer.status, len(host.smtp.mails)) == ("pending", "booked", 2)


@pytest.mark.parametrize(("known", "holds"), [(True, TIMES), (False, [])])
def test_a_new_home_keeps_the_holds_that_its_backup_knows_and_releases_the_rest(host, known, holds):
    backup = host.rig.app.backups.make(label="early")
    host.send()
    backup = host.rig.app.backups.make() if known else backup
    calendar, new = host.rig.service.accounts.calendar, host.open_rig("new")
    new.app.backups.restore(new.service, backup, OWNER)
    accounts = replace(new.service.accounts, calendar=calendar)
    progress.release_strays(replace(new.service, accounts=accounts))
    assert host.holds == holds
    host.send(start="1 February", end="")  # the old home goes on, and is left alone from now on
    progress.release_strays(replace(new.service, accounts=accounts))
    assert len(host.holds) == len(holds) + 3
