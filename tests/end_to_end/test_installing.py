"""The installed product, run from another folder."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.main_job import run_main_job
from tests.support.programs import require

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]
ENVIRONMENT = os.environ.copy()  # before a test's own, in which pip would trust no index


def run(*command):
    subprocess.run(command, env=ENVIRONMENT, check=True)


def the_wheel(folder, installation):
    run(sys.executable, "-m", "build", "--wheel", "-o", folder, ROOT)
    environment = folder / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    options = ["--no-compile", "--constraint", ROOT / "constraints.txt", *folder.glob("*.whl")]
    run(*PIP, "--python", environment, "install", *options)
    installation.command = [environment / "bin" / "countersign"]


def the_last_commit(folder, installation):
    """This shows that no file was left out of git. The wheel shows that no dependency was."""
    require("git")
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    target = folder / "packages"
    options = ["--no-deps", "--target", target, f"git+{ROOT.as_uri()}"]
    run(*PIP, "install", *options)
    installation.env["PYTHONPATH"] = str(target)
    installation.command = [target / "bin" / "countersign"]


@pytest.mark.timeout(600)
@pytest.mark.parametrize("install", [the_wheel, the_last_commit])
def test_a_fresh_install_runs_the_main_job(install, tmp_path, installation, smtp):
    install(tmp_path, installation)
    installation.start()
    run_main_job(installation, smtp)
    for path, words in [("/sign-in", "Sign in"), ("/static/style.css", ":root")]:
        assert words in installation.api.get(f"{installation.url}{path}").text
