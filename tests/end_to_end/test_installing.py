"""The installed product, run from another folder."""

import os
import subprocess
import sys
from importlib.metadata import distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tests.support.main_job import run_main_job
from tests.support.programs import require

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet"]
ENVIRONMENT = os.environ.copy()  # before a test's own, in which pip would trust no index


def run(*command):
    subprocess.run(command, env=ENVIRONMENT, check=True)


def dependencies():
    """What pip would fetch for the product without extras, as it is installed here already."""
    found, seen, wanted = {}, set(), [("countersign", "")]
    while wanted:
        name, extra = wanted.pop()
        for needed in map(Requirement, distribution(name).requires or []):
            if not needed.marker or needed.marker.evaluate({"extra": extra}):
                new = {(needed.name, each) for each in ("", *needed.extras)} - seen
                seen |= new
                wanted += new
    for package in map(distribution, dict(seen)):
        tops = {file.parts[0] for file in package.files} - {"..", "__pycache__"}
        found |= {top: package.locate_file(top) for top in tops}
    return found


def the_wheel(folder, installation):
    run(sys.executable, "-m", "build", "--wheel", "-o", folder, ROOT)
    environment = folder / "environment"
    run(sys.executable, "-m", "venv", "--without-pip", environment)
    [packages] = environment.glob("lib/*/site-packages")
    for name, path in dependencies().items():
        (packages / name).symlink_to(path)
    assert not (packages / "pytest").exists()
    run(*PIP, "--python", environment, "install", "--no-index", *folder.glob("*.whl"))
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
    installation.spawn = subprocess.Popen
    installation.start()
    run_main_job(installation, smtp)
    for path, words in [("/sign-in", "Sign in"), ("/static/style.css", ":root")]:
        assert words in installation.api.get(f"{installation.url}{path}").text
