"""What earlier releases stored. The folders beside this file come from `scripts.keep_home`."""

import shutil
from pathlib import Path

import pytest

from assistant.ledger.migrations import schema
from assistant.service.reading import queries
from countersign.sources import load_settings
from tests.support.databases import database  # noqa: F401
from tests.support.rig import OWNER

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/home.tar.gz"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
sqlite_only = pytest.mark.parametrize("database", [{}], ids=["sqlite"])


def finish(rig):
    paused, *ended = queries.requests(rig.service).items
    assert [request.actions[0].status for request in ended] == ["done", "done"]
    assert sum(entry.event == "action.done" for entry in rig.history()) == 2
    for action in paused.actions:
        assert rig.decide(action, "approve").status == "done"

    # Each specialist and the supervisor speak once more. Starting over would take more calls.
    finished = rig.request(paused)
    assert (finished.status, finished.model_calls) == ("done", paused.model_calls + 3)
    assert [event.title for event in rig.events()] == ["Review", "Design review"]
    assert {mail.subject for mail in rig.sent()} > {"Hello again", "Reminder: Design review"}


@each_release
@sqlite_only
def test_a_kept_home_opens_and_its_paused_request_finishes(release, open_rig, tmp_path):
    shutil.unpack_archive(release / "home.tar.gz", tmp_path)
    assert load_settings()[0].timezone.key == "Europe/Berlin"
    rig = open_rig(token=None)
    assert rig.app.access.identify("a-token-for-tests", "127.0.0.1")
    finish(rig)


@each_release
def test_a_kept_backup_restores_and_its_paused_request_finishes(release, open_rig):
    rig = open_rig()
    rig.app.backups.restore(rig.service, release / "backup.tar.gz", OWNER)
    finish(rig)


@sqlite_only
def test_the_present_schema_has_a_kept_home(open_rig):
    with open_rig().ledger.read() as tx:
        assert schema(tx) in [release.name for release in RELEASES]
