import json
import os
import pty
import subprocess
from contextlib import suppress

import pytest
from typer.testing import CliRunner

from countersign.cli import app
from tests.support.rig import refused
from tests.support.vcards import card

EVENT = (
    "BEGIN:VCALENDAR\nVERSION:2.0\nBEGIN:VEVENT\nUID:one\nSUMMARY:Review\n"
    "DTSTART:20300107T090000Z\nDTEND:20300107T100000Z\nEND:VEVENT\nEND:VCALENDAR\n"
)
SEPARATOR = "From ann@example.org Mon Jan  7 09:00:00 2030\n"


def mail(subject):
    return f"From: ann@example.org\nSubject: {subject}\nMessage-ID: <{subject}@x.org>\n\nHello\n\n"


FILES = {
    "a.ics": EVENT,
    "b.eml": SEPARATOR + mail("one") + "From here on it is still the same mail.\n",
    "c.mbox": SEPARATOR + mail("two") + SEPARATOR + mail("three"),
    "d.vcf": card("Ann", "ann@example.org"),
    "e.CSV": "Name,E-mail Address\nBob,bob@example.org\n",
}


@pytest.fixture
def write(tmp_path):
    def write_all(files):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(content)
        return list(files)

    return write_all


def run(*arguments):
    return CliRunner().invoke(app, ["import", *arguments], catch_exceptions=False)


def counts(result):
    files = json.loads(result.stdout)["files"]
    return [(file["format"], file["added"], file["already_there"]) for file in files]


def test_each_format_is_imported_and_a_second_time_adds_nothing(write):
    first, second = (run("--json", *write(FILES)) for _ in range(2))
    sizes = [("ics", 1), ("eml", 1), ("mbox", 2), ("vcf", 1), ("csv", 1)]
    assert counts(first) == [(kind, size, 0) for kind, size in sizes]
    assert counts(second) == [(kind, 0, size) for kind, size in sizes]
    assert (first.exit_code, second.exit_code, first.stderr) == (0, 0, "")


def test_a_folder_is_searched_at_any_depth_and_content_decides_the_format(write):
    write(
        {
            "all/.Sent/cur/1": mail("one"),
            "all/.git/hidden.vcf": card("Hidden"),
            "all/Inbox": FILES["c.mbox"],
            "all/README": "Subject: my exports\n",
            "all/deep/down/event.vcf": EVENT,
        }
    )
    result = run("--json", "all")
    assert counts(result) == [("eml", 1, 0), ("mbox", 2, 0), ("ics", 1, 0)]
    assert (result.exit_code, json.loads(result.stdout)["passed_over"]) == (0, ["all/README"])


def test_a_bad_file_is_named_and_the_rest_go_on(write, tmp_path):
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe")
    names = write({"all.zip": "PK\x03\x04", "sums.csv": "a,b\n1,2\n", "d.vcf": card("Ann")})
    result = run("gone.ics", "empty", "pipe", *names)
    assert [line.split(". ")[:2] for line in result.stdout.splitlines()] == [
        ["gone.ics: refused", "No such file or directory: gone.ics."],
        ["empty: refused", "The folder holds no .ics, .eml, mbox, .vcf or .csv file."],
        ["pipe: refused", "It is not an ordinary file"],
        ["all.zip: refused", "It is an archive or a workbook"],
        [
            "sums.csv: refused",
            "sums.csv has no header with a column of mail addresses, such as “E-mail Address”",
        ],
        ["d.vcf: 1 added, 0 already there, 0 skipped"],
        ["6 files, 5 refused: 1 added, 0 already there, 0 skipped"],
    ]
    assert result.exit_code == 1


def test_skipped_items_and_notes_are_named(write):
    result = run(*write({"d.vcf": card("Ann", "EMAIL:none") + "BEGIN:VCARD\nFN:Bob"}))
    assert result.stdout.splitlines() == [
        "d.vcf: 1 added, 0 already there, 1 skipped",
        "  Skipped: “Bob”, card 2 of d.vcf (it is cut off before END:VCARD)",
        "  Note: “Ann”, card 1 of d.vcf (“none” is not a mail address, so it is not used)",
    ]
    assert result.exit_code == 1


def test_it_says_when_a_server_is_used_in_place_of_what_was_imported(write, monkeypatch):
    monkeypatch.setenv("COUNTERSIGN_CARDDAV_URL", "http://127.0.0.1:1/")
    write(FILES)
    assert run("a.ics").stderr == ""
    assert (
        "not used for contacts while a server is set in COUNTERSIGN_CARDDAV" in run("d.vcf").stderr
    )


def test_a_running_server_sees_what_is_imported_with_progress_on_a_terminal(installation, write):
    installation.start()
    assert "Review" not in installation.api.get("/events?start=2030-01-07&end=2030-01-08").text
    screen, terminal = pty.openpty()
    command = [*installation.command, "import", *write(FILES)]
    subprocess.run(command, env=os.environ | installation.env, stderr=terminal, check=True)
    os.close(terminal)
    shown = b""
    with os.fdopen(screen, "rb", buffering=0) as reader, suppress(OSError):
        while chunk := reader.read(1024):
            shown += chunk
    assert b"Importing: 2" in shown
    assert "Review" in installation.api.get("/events?start=2030-01-07&end=2030-01-08").text


def test_the_encoding_can_be_named_and_corrects_the_first_import(tmp_path):
    (tmp_path / "a.csv").write_bytes("Name,Email\nJosé Muńoz,j@x.org\n".encode("cp1250"))
    assert "Note: It was read as cp1252: José, Muñoz." in run("a.csv").stdout
    assert run("a.csv", "--encoding", "Windows-1250").stdout.splitlines() == [
        "a.csv: 0 added, 1 updated, 0 already there, 0 skipped",
        "  Note: It was read as cp1250: José, Muńoz.",
    ]
    with refused("refused") as caught:
        run("a.csv", "--encoding", "polish")
    caught.match("Give one of cp1250")


def test_cancellations_and_the_trash_go_last_and_the_folders_are_named(write):
    deleted = "X-Mozilla-Status: 0009\n" + mail("moved")
    write(
        {
            "all/Deleted Items": SEPARATOR + mail("one"),
            "all/Inbox": SEPARATOR + mail("one") + SEPARATOR + deleted,
            "all/cancel.ics": EVENT.replace("VERSION", "METHOD:CANCEL\nVERSION"),
            "all/invite.ics": EVENT,
            "all/m.emlx": f"{len(mail('two'))}\n{mail('two')}<plist/>",
        }
    )
    assert [line for line in run("all").stdout.splitlines()[:-1] if "Note" not in line] == [
        "all/Inbox: 1 added, 0 already there, 1 left out as deleted, 0 skipped",
        "  Filed in: inbox (1)",
        "all/invite.ics: 1 added, 0 already there, 0 skipped",
        "all/m.emlx: 1 added, 0 already there, 0 skipped",
        "all/Deleted Items: 0 added, 1 already there, 0 skipped",
        "all/cancel.ics: 0 added, 1 updated, 0 already there, 0 skipped",
    ]
