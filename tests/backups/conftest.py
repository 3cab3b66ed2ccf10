import json
import shutil
import tarfile

import pytest
from typer.testing import CliRunner

from countersign.cli import app
from tests.support.databases import database  # noqa: F401


class Home:
    """A data folder, used through the commands."""

    def __init__(self, path):
        self.path, self.env = path, {"COUNTERSIGN_HOME": str(path)}

    def write(self, files):
        for name, text in files.items():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (self.path / name).write_text(text)

    def read(self, name):
        return (self.path / name).read_text()

    def run(self, *arguments, typed=None):
        arguments = list(map(str, arguments))
        result = CliRunner().invoke(app, arguments, typed, self.env, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result

    def backup(self):
        return self.run("backup").stdout.strip()

    def restore(self, backup, *flags):
        """Returns the notes, as one text."""
        done = json.loads(self.run("restore", backup, "--yes", "--json", *flags).stdout)
        return "\n".join(done["notes"])

    def set_aside(self, name):
        [path] = self.path.glob(f"restored/*/{name}")
        return path.read_text()


@pytest.fixture
def old(tmp_path, migrated_home):
    return Home(shutil.copytree(migrated_home, tmp_path / "old"))


@pytest.fixture
def new(tmp_path, migrated_home):
    return Home(shutil.copytree(migrated_home, tmp_path / "new"))


@pytest.fixture
def members():
    def of(backup):
        with tarfile.open(backup) as tar:
            return {
                member.name: tar.extractfile(member).read() for member in tar if member.isfile()
            }

    return of
