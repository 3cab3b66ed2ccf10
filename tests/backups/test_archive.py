import io
import stat
import tarfile

import pytest

from assistant.errors import Refusal
from tests.support.rig import MAIL, OWNER, TOKEN


def rewritten(backup, name, content):
    """The backup with one member replaced, added or, without content, left out."""
    output = io.BytesIO()
    with tarfile.open(backup) as old, tarfile.open(fileobj=output, mode="w:gz") as new:
        for member in old:
            if member.name != name:
                new.addfile(member, old.extractfile(member))
        if content is not None:
            member = tarfile.TarInfo(name)
            member.size = len(content)
            new.addfile(member, io.BytesIO(content))
    return output.getvalue()


NEWER = b'{"format": 2, "made_at": "2027-01-01T00:00:00Z"}'
DAMAGE = {
    "empty": (lambda backup: b"", "not a whole"),
    "text": (lambda backup: b"Dear diary", "not a whole"),
    "cut short": (lambda backup: backup.read_bytes()[:-4], "not a whole"),
    "wrong checksum": (lambda backup: backup.read_bytes()[:-8] + bytes(8), "not a whole"),
    "no ledger": (lambda backup: rewritten(backup, "countersign.db", None), "it lacks"),
    "empty ledger": (
        lambda backup: rewritten(backup, "countersign.db", b""),
        "holds no whole ledger",
    ),
    "bad ledger": (
        lambda backup: rewritten(backup, "countersign.db", b"x" * 999),
        "not a database",
    ),
    "bad manifest": (lambda backup: rewritten(backup, "manifest.json", b"[]"), "manifest"),
    "newer": (lambda backup: rewritten(backup, "manifest.json", NEWER), "newer Countersign"),
    "stray file": (lambda backup: rewritten(backup, "mail/../../stray", b"x"), "it holds"),
}


@pytest.mark.parametrize("database", [{}])
@pytest.mark.parametrize(("damage", "cause"), DAMAGE.values(), ids=DAMAGE)
def test_a_bad_backup_is_refused_and_changes_nothing(rig, tmp_path, damage, cause):
    path = rig.app.backups.make(tmp_path / "backup")
    path.write_bytes(damage(path))
    action = rig.proposal(MAIL)
    before = sorted(tmp_path.rglob("*"))
    with pytest.raises(Refusal, match=cause):
        rig.app.backups.restore(rig.service, path, OWNER)
    assert (rig.action(action), sorted(tmp_path.rglob("*"))) == (action, before)


def test_a_backup_is_private_and_holds_no_secret(rig, tmp_path):
    (rig.home / "token").write_text(TOKEN)
    (rig.home / "config.toml").write_text(f'smtp_password = "{TOKEN}"')
    rig.decide(rig.proposal(MAIL), "approve")
    backup = rig.app.backups.make(tmp_path)
    assert (backup.parent, stat.S_IMODE(backup.stat().st_mode)) == (tmp_path, 0o600)
    with tarfile.open(backup) as tar:
        contents = [tar.extractfile(member).read() for member in tar]
    assert [TOKEN.encode() in content for content in contents] == [False] * 3


def test_a_backup_replaces_nothing_and_names_a_bad_path(rig, tmp_path):
    (tmp_path / "notes").write_text("precious")
    with pytest.raises(Refusal, match="notes exists"):
        rig.app.backups.make(tmp_path / "notes")
    with pytest.raises(Refusal, match="No such file or directory"):
        rig.app.backups.make(tmp_path / "missing" / "backup")
    assert (tmp_path / "notes").read_text() == "precious"
