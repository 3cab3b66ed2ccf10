import pytest

from assistant.ledger.leases import LeaseLost


def test_a_lease_has_one_holder_for_as_long_as_it_is_renewed(rig, clock):
    with rig.ledger.hold("job"):
        for _ in range(3):
            clock.pass_(seconds=9)
            rig.ledger.renew_leases()
            with rig.ledger.hold("job") as second:
                assert second is None
    with rig.ledger.hold("job") as afterwards:
        assert afterwards


def test_a_holder_that_was_replaced_can_neither_write_nor_release(rig, clock):
    with rig.ledger.hold("job") as first:
        clock.pass_(seconds=11)
        with rig.ledger.write() as tx:
            second = tx.leases.acquire("job")
        with pytest.raises(LeaseLost), rig.ledger.write(first):
            pass
    with rig.ledger.write(second) as tx:
        assert tx.leases.is_held("job")
