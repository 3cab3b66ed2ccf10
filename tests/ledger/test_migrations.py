import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from assistant.errors import Refusal
from assistant.ledger.tables import metadata


def test_the_migrations_make_the_tables_that_the_code_describes(rig):
    with rig.ledger.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection), metadata) == []


def test_a_newer_schema_is_refused(rig, open_rig):
    with rig.ledger.write() as tx:
        tx.connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    with pytest.raises(Refusal, match="newer Countersign"):
        open_rig()


def test_a_file_that_is_no_database_is_named_and_left_alone(open_rig, tmp_path):
    path = tmp_path / "home" / "countersign.db"
    path.parent.mkdir()
    path.write_text("precious " * 100)
    with pytest.raises(Refusal, match=r"countersign\.db cannot be used"):
        open_rig()
    assert path.read_text() == "precious " * 100
