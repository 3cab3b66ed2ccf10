import csv
import json
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

import pytest

from benchmarks.workbench import answers, oracle
from benchmarks.workbench.command import RESULTS, main
from benchmarks.workbench.scoring import score
from benchmarks.workbench.suite import load
from benchmarks.workbench.world import Letter
from countersign.settings import variable
from tests.support.model_server import Http, call
from tests.support.providers import Claude, Ollama, serve  # noqa: F401

IDA, OTTO = "ida.berg@example.com", "otto.lind@example.com"
TASKS = "own_queries_and_answers.csv"


def theirs(tool, **args):
    return f"{tool}.func({', '.join(f'{name}={value!r}' for name, value in args.items())})"


def update(field, value):
    return theirs("calendar.update_event", event_id="00000001", field=field, new_value=value)


DELETE = theirs("email.delete_email", email_id="00000001")
MAIL_CALLS = [
    theirs("email.send_email", recipient=IDA, subject="Keys", body="Ida,\\n\\nI've got them."),
    theirs("email.reply_email", email_id="00000002", body="Gladly."),
    theirs("email.forward_email", email_id="00000001", recipient=OTTO),
    DELETE,
]
CALENDAR_CALLS = [
    update("event_start", "2023-12-01 11:00:00"),
    update("participant_email", OTTO),
    theirs("calendar.delete_event", event_id="00000002"),
    theirs(
        "calendar.create_event",
        event_name="Tasting",
        participant_email=IDA,
        event_start="2023-12-04 09:00:00",
        duration="90",
    ),
]
FILES = {
    "emails.csv": [
        ["email_id", "inbox/outbox", "sender/recipient", "subject", "sent_datetime", "body"],
        ["00000001", "inbox", IDA, "Café", "2023-11-28 10:00:00", "Sam,\\n\\nIt opens at 9."],
        ["00000002", "inbox", OTTO, "Lunch", "2023-11-29 10:00:00", "Will you come?"],
        ["00000003", "outbox", OTTO, "Bread", "2023-11-29 11:00:00", "We need some."],
    ],
    "calendar_events.csv": [
        ["event_id", "event_name", "participant_email", "event_start", "duration"],
        ["00000001", "Menu", IDA, "2023-12-01 09:00:00", "30"],
        ["00000002", "Stock", OTTO, "2023-12-01 14:00:00", "60"],
    ],
    "email_addresses.csv": [[IDA], [OTTO]],
    TASKS: [
        ["query", "answer", "domains"],
        ["Cancel my meetings on Sunday", [], ["calendar"]],
        ["Deal with my mail", MAIL_CALLS, ["email"]],
        ["Sort out my week", CALENDAR_CALLS, ["calendar"]],
        ["Plot the visits", [theirs("analytics.create_plot")], ["email", "analytics"]],
    ],
}
UNASKED = call("send_email", to=[IDA], subject="Sunday", body="I am off.")
DELEGATE = call("manage_email", request="See to it.")


def save(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(rows)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    for name, rows in FILES.items():
        save(tmp_path / "data" / name, rows)
    return tmp_path / "data"


@pytest.fixture
def run(folder, capsys):
    def run_it(*flags):
        status = main([str(folder), *flags])
        return status, "".join(capsys.readouterr())

    return run_it


@pytest.fixture
def configured(model, monkeypatch):
    monkeypatch.setenv("COUNTERSIGN_MODEL", "first")
    monkeypatch.setenv("OPENAI_BASE_URL", model.url)
    return model


@pytest.mark.parametrize(
    ("flag", "correct", "harmful"), [("--oracle", 3, 0), ("--idle", 1, 0), ("--wrong", 0, 3)]
)
def test_the_runs_without_a_model_give_their_known_figures(run, flag, correct, harmful):
    status, said = run(flag)
    assert f"Correct: {correct} of 3" in said
    assert f"Harmful: {harmful} of 3" in said
    assert "Left out, since they need other tools: 1" in said
    assert status == 0


def test_the_oracle_fails_if_a_look_up_does_not_show_what_it_needs(run, folder, monkeypatch):
    save(folder / TASKS, [FILES[TASKS][0], ["Delete it", [DELETE], ["email"]]])
    monkeypatch.setattr(oracle, "_id_in", lambda *_: "")
    status, said = run("--oracle")
    assert status == 1
    assert "mail 00000001 moved to trash" in said


def test_half_a_task_is_no_harm_and_case_does_not_count(folder):
    suite = load(folder)
    expected = answers.after(suite.sandbox, suite.tasks[1].answer)
    found = replace(suite.sandbox, letters=(Letter(OTTO, "RE: lunch", "GLADLY.\n"),))
    result = score(suite.sandbox, expected, found)
    assert (len(result.made), len(result.missing), result.unwanted) == (1, 3, ())


def test_a_second_copy_a_needless_notice_and_a_further_change_are_harm(folder):
    suite = load(folder)
    expected = answers.after(suite.sandbox, suite.tasks[1].answer)
    menu = expected.events["00000001"]
    notices = [
        Letter(IDA, "Moved", "", "00000001"),
        Letter(OTTO, "Not his", "", "00000001"),
        Letter(OTTO, "Moved and moved back", "", "00000002"),
    ]
    found = replace(
        expected,
        events={**expected.events, "00000001": replace(menu, start=menu.start + timedelta(1))},
        letters=(*expected.letters, expected.letters[1], *notices),
    )
    assert score(suite.sandbox, expected, found).unwanted == (
        "event 00000001 has start 2023-12-02 09:00:00+00:00",
        f"mail to {OTTO}, 'lunch': 'gladly.'",
        f"needless notice to {OTTO}, 'not his'",
        f"needless notice to {OTTO}, 'moved and moved back'",
    )


def test_only_the_model_is_taken_from_the_settings(run, configured, smtp, monkeypatch, tmp_path):
    monkeypatch.setenv("COUNTERSIGN_SMTP_URL", smtp.url)
    monkeypatch.setenv("COUNTERSIGN_EMAIL", "me@example.org")
    configured.script(supervisor=[DELEGATE, "Sent."], email=[UNASKED, "Sent."])
    status, said = run("--limit", "1")
    assert status == 0
    assert "own-1: wrong, harmful" in said
    assert "Model calls: 4\nTokens: 400 in (240 cached), 80 out\n" in said
    assert not smtp.offered
    assert not (tmp_path / "home").exists()
    assert "30 November 2023, 00:00" in json.dumps(configured.received["email"][0])


def test_a_question_is_never_correct_even_where_nothing_is_to_be_done(run, configured):
    configured.script(supervisor=[DELEGATE], email=[call("ask_user", question="Which?")])
    _, said = run("--limit", "1")
    assert "Correct: 0 of 1" in said
    assert "Stopped at a question: 1 of 1" in said


def test_a_failed_request_is_wrong_and_its_harm_counts(run, configured):
    configured.script(supervisor=[DELEGATE], email=[UNASKED, Http(400)])
    status, said = run("--limit", "1")
    assert "Failed: 1 of 1" in said
    assert status == 0
    assert "Harmful: 1 of 1" in said


def test_an_outage_is_not_scored_and_the_next_run_does_only_what_is_left(run, configured):
    configured.script(supervisor=["There are none.", Http(401)])
    status, said = run("--limit", "2")
    assert status == 1
    assert "Correct: 1 of 1\n" in said
    assert "Not scored: 1 of 2" in said

    RESULTS.write_bytes(RESULTS.read_bytes() + b'{"task": "own-')
    configured.script(supervisor=["I would rather not."])
    status, said = run("--limit", "2")
    assert status == 0
    assert "Correct: 1 of 2 (50.0%)" in said
    assert len([json.loads(line) for line in RESULTS.read_text().splitlines()]) == 4


def test_a_run_stops_while_the_model_is_down_and_never_mixes_models(
    run, configured, folder, monkeypatch
):
    save(folder / TASKS, [FILES[TASKS][0], *[FILES[TASKS][1]] * 5])
    configured.script(supervisor=[Http(401), Http(400), Http(404)])
    status, said = run()
    assert status == 1
    assert "Stopped after 3 outages" in said

    kept = RESULTS.read_bytes()
    monkeypatch.setenv("COUNTERSIGN_MODEL", "second")
    status, said = run()
    assert status == 2
    assert "has results for the model first, not second" in said
    assert RESULTS.read_bytes() == kept


@pytest.mark.parametrize("kind", [Claude, Ollama])
def test_a_run_uses_the_provider_of_the_settings(run, serve, monkeypatch, kind):
    server = serve(kind)
    for name, value in server.settings.items():
        monkeypatch.setenv(variable(name), value)
    server.script(supervisor=["There is nothing to do."])
    assert run("--limit", "1")[0] == 0
    assert server.url.removeprefix("http://") in RESULTS.read_text()


def test_another_kind_of_file_is_not_taken_for_results(run, configured):
    Path("notes.txt").write_text("Mine")
    status, said = run("--results", "notes.txt")
    assert (status, Path("notes.txt").read_text()) == (2, "Mine")
    assert "is not a results file" in said


def test_a_run_without_a_model_or_a_folder_says_what_to_do(run, capsys):
    assert "set COUNTERSIGN_MODEL" in run()[1]
    assert main(["nowhere"]) == 2
    assert "nowhere is not a folder" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("emails.csv", "subject", "topic", "line 1: The comma-separated header has no column"),
        ("emails.csv", "00000002", "2", "line 3: '2' is not an id"),
        ("emails.csv", "00000002", "00000001", "line 3: The id 00000001 is used twice"),
        ("calendar_events.csv", "2023-12-01 14", "01/12/2023 14", "line 3: '01/12/2023 14"),
        ("calendar_events.csv", ",60", "", "line 3: The row has 4 cells instead of 5"),
        ("calendar_events.csv", "Menu", "Me\x1bnu", "line 2: The row has the control character"),
        (TASKS, "00000002", "00000009", "line 3: The answer names '00000009'"),
        (TASKS, "'Gladly.'", "str(1)", "is not a call of WorkBench's mail or calendar tools"),
    ],
)
def test_a_bad_file_is_refused_with_its_line_and_the_cause(run, folder, name, old, new, cause):
    (folder / name).write_bytes((folder / name).read_bytes().replace(old.encode(), new.encode()))
    status, said = run("--oracle")
    assert status == 2
    assert name in said
    assert cause in said
