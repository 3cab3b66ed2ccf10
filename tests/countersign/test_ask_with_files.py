import pytest
from typer.testing import CliRunner

from assistant.errors import Refusal
from assistant.service.reading import queries
from countersign.cli import app


def ask(*paths):
    """Returns why it stopped. No worker runs, so it always does."""
    flags = [word for path in paths for word in ("--file", str(path))]
    with pytest.raises(Refusal) as stopped:
        CliRunner().invoke(app, ["ask", "Hello", *flags], catch_exceptions=False)
    return str(stopped.value)


def test_ask_takes_several_files_as_they_are_at_that_moment(rig, tmp_path):
    for name in ("a.txt", "b c.pdf"):
        (tmp_path / name).write_text(name)
    assert "is saved" in ask("a.txt", tmp_path / "b c.pdf")
    (tmp_path / "a.txt").unlink()
    [request] = queries.requests(rig.service).items
    files = [rig.service.accounts.attachment(each.id) for each in request.files]
    assert [(it.name, it.content) for it in files] == [("a.txt", b"a.txt"), ("b c.pdf", b"b c.pdf")]


def test_ask_asks_nothing_if_a_file_cannot_be_added(rig, tmp_path):
    with (tmp_path / "film.mp4").open("wb") as film:
        film.truncate(300 * 2**20)
    assert "film.mp4 has 300 MB, and the limit for a file is 25 MB" in ask("film.mp4")
    assert "gone.pdf cannot be read (No such file" in ask("gone.pdf")
    assert "(Is a directory)" in ask(tmp_path)
    assert rig.rows("requests") == 0
