"""The installed product, run from another folder."""

import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from tests.support import scripts
from tests.support.main_job import run_main_job
from tests.support.programs import require

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]
PACKAGES = ("approvals_ui", "assistant", "countersign", "worker")
# Taken before a test's own settings, under which pip would trust no index.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}

# Many libraries are imported only when they are needed, so the main job would not miss them.
IMPORT_EVERYTHING = """
import importlib, sys

for name in sys.argv[1:]:
    try:
        assert importlib.import_module(name).__file__.startswith(sys.prefix), name
    except ModuleNotFoundError as error:
        print(error.name)
"""
OF_THE_EXTRAS = {"mcp", "psycopg", "langgraph.checkpoint.postgres"}


def run(*command):
    done = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def source_files():
    paths = (path for package in PACKAGES for path in (ROOT / package).rglob("[!.]*"))
    files = (path for path in paths if path.is_file() and path.suffix != ".pyc")
    return {path.relative_to(ROOT).as_posix() for path in files}


def modules():
    """All but the migrations, which only Alembic can load."""
    code = (name for name in source_files() if name.endswith(".py") and "/migrations/" not in name)
    return [name.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for name in code]


def start(installation, program):
    installation.command, installation.spawn = [program], subprocess.Popen
    installation.start()
    for path, words in [("/sign-in", "Sign in"), ("/static/style.css", ":root")]:
        assert words in installation.api.get(f"{installation.url}{path}").text


def test_the_wheel_runs_the_main_job_in_a_fresh_environment(
    tmp_path, monkeypatch, installation, smtp, model
):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", tmp_path, ROOT)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        assert {name for name in archive.namelist() if ".dist-info/" not in name} == source_files()

    programs = tmp_path / "environment" / "bin"
    run(sys.executable, "-m", "venv", programs.parent)
    run(programs / "pip", "install", "--no-compile", "-c", ROOT / "constraints.txt", wheel)
    missing = run(programs / "python", "-c", IMPORT_EVERYTHING, *modules())
    assert set(missing.split()) == OF_THE_EXTRAS

    monkeypatch.delenv("PYTHONPATH", raising=False)
    installation.use_model(model)  # so that the prompts and the built-in team are read
    scripts.main_job(model)
    start(installation, programs / "countersign")
    assert run_main_job(installation, smtp)["answer"] == "All handled."


def test_the_last_commit_runs_the_main_job(tmp_path, installation, smtp):
    """This shows that no file was left out of git."""
    require("git")
    if not (ROOT / ".git").exists():
        pytest.skip("This is not a git checkout.")
    target = tmp_path / "packages"
    options = ["--no-deps", "--target", target, f"git+{ROOT.as_uri()}"]
    run(sys.executable, "-m", "pip", "install", *options)
    installation.env["PYTHONPATH"] = str(target)
    start(installation, target / "bin" / "countersign")
    run_main_job(installation, smtp)
