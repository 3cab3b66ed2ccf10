import io
import stat
import tarfile

import pytest

from tests.support.rig import MAIL, OWNER, TOKEN, refused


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
    "empty": (lambda backup: b"", "backup_damaged"),
    "text": (lambda backup: b"Dear diary", "backup_damaged"),
    "cut short": (lambda backup: backup.read_bytes()[:-4], "backup_damaged"),
    "wrong checksum": (lambda backup: backup.read_bytes()[:-8] + bytes(8), "backup_damaged"),
    "no ledger": (lambda backup: rewritten(backup, "countersign.db", None), "backup_damaged"),
    "empty ledger": (lambda backup: rewritten(backup, "countersign.db", b""), "backup_damaged"),
    "bad ledger": (
        lambda backup: rewritten(backup, "countersign.db", b"x" * 999),
        "database_unavailable",
    ),
    "bad manifest": (lambda backup: rewritten(backup, "manifest.json", b"[]"), "backup_damaged"),
    "newer": (lambda backup: rewritten(backup, "manifest.json", NEWER), "backup_too_new"),
    "stray file": (lambda backup: rewritten(backup, "mail/../../stray", b"x"), "backup_damaged"),
}


@pytest.mark.parametrize("database", [{}])
@pytest.mark.parametrize(("damage", "code"), DAMAGE.values(), ids=DAMAGE)
def test_a_bad_backup_is_refused_and_changes_nothing(rig, tmp_path, damage, code):
    path = rig.app.backups.make(tmp_path / "backup")
    path.write_bytes(damage(path))
    action = rig.proposal(MAIL)
    before = sorted(tmp_path.rglob("*"))
    with refused(code):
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
    with refused("file_exists"):
        rig.app.backups.make(tmp_path / "notes")
    with refused("file_error") as caught:
        rig.app.backups.make(tmp_path / "missing" / "backup")
    assert str(tmp_path / "missing") in str(caught.value)
    assert (tmp_path / "notes").read_text() == "precious"
