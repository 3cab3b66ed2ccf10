import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from assistant.ledger.database import Ledger
from assistant.ledger.leases import LeaseLost
from tests.support.waiting import wait_for


def test_a_lease_has_one_holder_for_as_long_as_it_is_renewed(rig, clock):
    with rig.ledger.hold("job"):
        for _ in range(3):
            clock.pass_(seconds=9)
            rig.ledger.renew_leases()
            with rig.ledger.hold("job") as second:
                assert second is None
    with rig.ledger.hold("job") as afterwards:
        assert afterwards


def test_a_lease_lapses_after_the_ledgers_own_lease_time(rig, clock):
    ledger = Ledger(rig.ledger.backend, clock, lease_time=timedelta(minutes=1))

    def held_after(seconds):
        clock.pass_(seconds=seconds)
        with ledger.read() as tx:
            return tx.leases.is_held("job")

    with ledger.hold("job"):
        assert held_after(59)
        ledger.renew_leases()
        assert (held_after(59), held_after(2)) == (True, False)


def test_a_holder_that_was_replaced_can_neither_write_nor_release(rig, clock):
    with rig.ledger.hold("job") as first:
        clock.pass_(seconds=11)
        with rig.ledger.write() as tx:
            second = tx.leases.acquire("job")
        with pytest.raises(LeaseLost), rig.ledger.write(first):
            pass
    with rig.ledger.write(second) as tx:
        assert tx.leases.is_held("job")


def test_a_decision_goes_ahead_of_the_background_writes_that_wait(rig):
    ahead, decided, queued = [], threading.Event(), threading.Barrier(21)

    def in_the_background(lease):
        queued.wait()
        with rig.ledger.write(lease, durable=False):
            if not decided.wait(0.2):
                ahead.append(lease)

    with rig.ledger.hold("job") as lease, ThreadPoolExecutor(20) as pool:
        jobs = [pool.submit(in_the_background, lease) for _ in range(20)]
        queued.wait()
        wait_for(lambda: ahead)
        with rig.ledger.write():
            decided.set()
    assert [job.result() for job in jobs] == [None] * 20
    assert len(ahead) < 10
