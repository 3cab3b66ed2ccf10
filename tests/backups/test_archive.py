import gzip
import stat
import tarfile

import pytest

from assistant.backups.archive import MAX_TEXT_BYTES
from tests.support.archives import rewritten
from tests.support.rig import MAIL, OWNER, TOKEN, refused


def link(backup, kind):
    return rewritten(backup, "skills/link", b"", type=kind, linkname="../countersign.db")


def claiming(size):
    member = tarfile.TarInfo("mail/huge")
    member.size = size
    return gzip.compress(member.tobuf() + bytes(20_000))


LONG = MAX_TEXT_BYTES + 1
NEWER = b'{"format": 3, "made_at": "2027-01-01T00:00:00Z"}'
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
    "absolute": (lambda backup: rewritten(backup, "/skills/stray", b"x"), "backup_damaged"),
    "a secret": (lambda backup: rewritten(backup, "token", b"x"), "backup_damaged"),
    "link": (lambda backup: link(backup, tarfile.SYMTYPE), "backup_damaged"),
    "hard link": (lambda backup: link(backup, tarfile.LNKTYPE), "backup_damaged"),
    "long text": (lambda backup: rewritten(backup, "team.toml", bytes(LONG)), "backup_damaged"),
    "long header": (
        lambda backup: rewritten(backup, "mail/" + "x" * LONG * 2, b""),
        "backup_damaged",
    ),
    "no time": (lambda backup: rewritten(backup, "mail/x", b"", mtime=1e30), "backup_damaged"),
    "larger than the disk": (lambda backup: claiming(1 << 60), "file_error"),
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
        contents = [tar.extractfile(member).read() for member in tar if member.isfile()]
    assert [TOKEN.encode() in content for content in contents] == [False] * 3


def test_a_backup_replaces_nothing_and_names_a_bad_path(rig, tmp_path):
    (tmp_path / "notes").write_text("precious")
    with refused("file_exists"):
        rig.app.backups.make(tmp_path / "notes")
    with refused("file_error") as caught:
        rig.app.backups.make(tmp_path / "missing" / "backup")
    assert str(tmp_path / "missing") in str(caught.value)
    assert (tmp_path / "notes").read_text() == "precious"
