"""The installed product, in an environment that holds nothing else, run from another folder."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.main_job import run_main_job
from tests.support.programs import require

ROOT = Path(__file__).parents[2]


def wheel(folder):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def last_commit(folder):
    require("git")
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    return f"git+{ROOT.as_uri()}"


@pytest.mark.timeout(600)
@pytest.mark.parametrize("source", [wheel, last_commit])
def test_a_fresh_install_runs_the_main_job(source, tmp_path, installation, smtp):
    environment = tmp_path / "environment"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment, "install", "--quiet"]
    options = ["--no-compile", "--constraint", ROOT / "constraints.txt"]
    subprocess.run([*pip, *options, source(tmp_path)], check=True)

    installation.command = [environment / "bin" / "countersign"]
    installation.start()
    run_main_job(installation, smtp)
    for path, words in [("/sign-in", "Sign in"), ("/static/style.css", ":root")]:
        assert words in installation.api.get(f"{installation.url}{path}").text
