from tests.support.rig import Rig


def test_a_write_waits_for_the_disk_also_after_a_jot(tmp_path):
    ledger = Rig(tmp_path, None).ledger
    levels = []
    for begin in (ledger.jot, ledger.write) * 2:
        with begin() as tx:
            levels.append(tx.connection.exec_driver_sql("PRAGMA synchronous").scalar())
    ledger.close()
    normal, full = 1, 2
    assert levels == [normal, full, normal, full]
