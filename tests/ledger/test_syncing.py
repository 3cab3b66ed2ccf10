from tests.support.rig import Rig


def test_a_write_waits_for_the_disk_also_after_one_that_did_not(tmp_path):
    ledger = Rig(tmp_path, None).ledger
    levels = []
    for durable in (False, True) * 2:
        with ledger.write(durable=durable) as tx:
            levels.append(tx.connection.exec_driver_sql("PRAGMA synchronous").scalar())
    ledger.close()
    normal, full = 1, 2
    assert levels == [normal, full, normal, full]
