import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from assistant.errors import Refusal
from assistant.ledger import migrations
from assistant.ledger.tables import metadata
from tests.support.rig import MAIL, OWNER

NEXT_RELEASE = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "next", "{head}"

def upgrade():
    op.add_column("requests", sa.Column("mood", sa.Text))
    {last_step}
"""


def schema(rig):
    with rig.ledger.read() as tx:
        return migrations.schema(tx)


@pytest.fixture
def upgrade(rig, tmp_path, monkeypatch):
    """Installs a release that has one more migration."""

    def install(last_step=""):
        scripts = shutil.copytree(migrations.SCRIPTS, tmp_path / "scripts")
        script = NEXT_RELEASE.format(head=schema(rig), last_step=last_step)
        (scripts / "versions" / "next.py").write_text(script)
        monkeypatch.setattr(migrations, "SCRIPTS", scripts)

    return install


def test_the_migrations_make_the_tables_that_the_code_describes(rig):
    with rig.ledger.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection), metadata) == []


@pytest.mark.parametrize(
    ("found", "code"),
    [
        ("9999", "schema_too_new"),
        ("0001", "schema_never_released"),
        ("0003", "schema_never_released"),
    ],
)
def test_a_schema_without_a_migration_is_refused_and_left_as_it_is(rig, open_rig, found, code):
    with rig.ledger.write() as tx:
        tx.connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{found}'")
    with pytest.raises(Refusal) as refusal:
        open_rig()
    assert (refusal.value.code, schema(rig)) == (code, found)


def test_many_can_make_the_first_start_at_once(open_rig, database, request):
    empty = database and request.getfixturevalue("postgres").new_database()
    with ThreadPoolExecutor() as pool:
        rigs = list(pool.map(lambda _: open_rig(first_start=True, **empty), range(4)))
        list(pool.map(lambda rig: rig.runner, rigs))
    assert rigs[0].proposal(MAIL).status == "pending"
    assert not (rigs[0].home / "backups").exists()


def test_an_upgrade_runs_once_after_a_backup_that_the_old_release_can_restore(
    rig, open_rig, upgrade, monkeypatch, smtp
):
    action = rig.proposal(MAIL)
    scripts = migrations.SCRIPTS
    upgrade()
    with ThreadPoolExecutor() as pool:
        assert set(pool.map(lambda _: schema(open_rig()), range(4))) == {"next"}
    [backup] = rig.home.glob("backups/before-upgrade-*")

    monkeypatch.setattr(migrations, "SCRIPTS", scripts)
    old = open_rig("elsewhere", smtp_url=smtp.url, database_url=None)
    old.app.backups.restore(old.service, backup, OWNER)
    assert old.decide(old.action(action), "approve").status == "done"


def test_a_backup_of_an_older_schema_is_migrated_when_it_is_restored(rig, open_rig, upgrade):
    action = rig.proposal(MAIL)
    backup = rig.app.backups.make()
    upgrade("op.execute(\"UPDATE requests SET mood = 'glad'\")")
    new = open_rig()
    new.app.backups.restore(new.service, backup, OWNER)
    assert (new.action(action).status, new.rows("requests WHERE mood = 'glad'")) == ("pending", 1)


def test_a_migration_that_fails_changes_nothing(rig, open_rig, upgrade):
    before = schema(rig)
    upgrade("raise KeyboardInterrupt")
    with pytest.raises(KeyboardInterrupt):
        open_rig()
    with rig.ledger.read() as tx:
        assert compare_metadata(MigrationContext.configure(tx.connection), metadata) == []
    assert schema(rig) == before


def test_without_a_backup_there_is_no_upgrade(rig, open_rig, upgrade):
    before = schema(rig)
    upgrade()
    (rig.home / "backups").write_text("in the way")
    with pytest.raises(Refusal, match="The backup failed"):
        open_rig()
    assert schema(rig) == before
