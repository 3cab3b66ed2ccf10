"""The commands as a person runs them: real processes beside a running `serve`."""

import json
import socket
import subprocess

import httpx

from tests.support.model_server import Http, call
from tests.support.rig import MAIL, TOKEN
from tests.support.scripts import TO_EMAIL, mail
from tests.support.smtp_server import DROP_AFTER_STORING


def test_ask_offers_each_decision_and_reports_the_receipt(installation, model, smtp):
    installation.use_model(model)
    installation.configure(openai_api_key="k3y")
    installation.start()
    model.script(
        supervisor=[TO_EMAIL, "Finished.\x1b[2J"],
        email=[call("ask_user", question="Which Bob?"), mail(), "Sent."],
    )
    answer = "res\nbob@example.com\n"
    bad_edit = "re-what\ne\nbob\n\n\nNew subject\nTwo\\nlines\n\n"
    mended_edit = "e\nann@example.com\n\n\n\n\n\n"
    result = installation.run("ask", "Remind Bob", typed=answer + bad_edit + mended_edit)

    assert result.returncode == 0
    assert "“bob” is not in the address book" in result.stdout
    assert "Sent “New subject” to ann@example.com." in result.stdout
    assert "\x1b" not in result.stdout
    assert [sent.get_content() for sent in smtp.mails] == ["Two\nlines\n"]

    model.script(supervisor=[Http(401)])
    failed = installation.run("ask", "Hello")
    assert (failed.returncode, "OPENAI_API_KEY" in failed.stdout) == (1, True)


def test_ask_puts_the_outcome_first_and_bars_the_models_words(installation, model):
    installation.use_model(model)
    installation.start()
    model.script(supervisor=["Email sent.\u2028\nDone: 1 mail."])
    assert installation.run("ask", "Hello").stdout.strip().splitlines()[:6] == [
        "Nothing was changed and no mail was sent.",
        "",
        "The assistant says:",
        "  | Email sent.",
        "  | ",
        "  | Done: 1 mail.",
    ]


def test_ask_says_so_when_the_model_gives_no_answer(installation, model):
    installation.use_model(model)
    installation.start()
    model.script(supervisor=[""])
    assert "gave an empty answer" in installation.run("ask", "Hello").stdout


def test_the_deciding_commands_show_the_card_and_ask_or_take_a_revision(installation, smtp):
    installation.start()
    run = installation.run
    assert "Decide later" in run("ask", MAIL).stdout
    requests = [
        json.loads(run("ask", "--json", text).stdout) for text in (MAIL, "Book a call tomorrow 2pm")
    ]
    first, second, event = (
        each["id"] for each in json.loads(run("pending", "--json").stdout)["items"]
    )

    declined = run("approve", first, typed="n\n")
    assert (declined.returncode, "To: bob@example.com" in declined.stderr) == (1, True)
    stale = run("approve", first, "--revision", "7")
    assert (stale.returncode, "revision 1, not 7" in stale.stderr) == (1, True)
    assert "Rejected" in run("reject", first, "--reason", "No", typed="y\n").stdout
    assert "“Hey”" in run("edit", second, "--set", "subject=Hey", typed="y\n").stderr
    assert json.loads(run("approve", event, "--revision", "1", "--json").stdout)["id"] == event

    for request in requests:
        installation.until(request, "done")
    assert [sent["Subject"] for sent in smtp.mails] == ["Hey"]
    assert "  14:00–15:00  Call\n" in run("agenda").stdout
    assert run("pending").stdout == "Nothing waits for you.\n"


def test_a_request_made_while_nothing_runs_is_kept_for_the_next_start(installation):
    result = installation.run("ask", MAIL)
    assert (result.returncode, "No worker is running" in result.stderr) == (1, True)
    installation.start()
    [request] = installation.api.get("/requests").json()["items"]
    assert len(installation.until(request, "waiting")["actions"]) == 1


def test_login_prints_a_link_to_the_running_pages_without_the_token(installation):
    installation.env["OPENAI_API_KEY"] = "sk-unused"
    process = installation.start("web")
    link = installation.run("login").stdout.strip()
    assert link.startswith(f"{installation.url}/sign-in?code=")
    assert TOKEN not in link + process.output()
    assert "It works once" in httpx.get(link).text
    assert "OPENAI_API_KEY is set, but is not used" in process.output()


def test_a_start_that_cannot_work_says_why_in_one_line(installation):
    with socket.create_server(("127.0.0.1", installation.port)):
        taken = installation.run("web", "--port", str(installation.port))
    installation.env["COUNTERSIGN_TIMEZONE"] = "Mars/Olympus"
    for result, words in [(taken, "--port"), (installation.run("serve"), "COUNTERSIGN_TIMEZONE")]:
        [line] = result.stderr.splitlines()
        assert (result.returncode, words in line) == (1, True)


def test_an_unknown_mail_is_settled_and_a_failed_one_proposed_again(installation, smtp):
    installation.start()
    run = installation.run
    smtp.faults.extend([DROP_AFTER_STORING, "554 Spam"])
    action = installation.proposal(MAIL)
    installation.decide(action, "approve")
    installation.until_action(action, "unknown")
    asked = run("settle", action["id"], "retry", typed="y\n")
    assert "sending again makes a duplicate" in asked.stderr
    installation.until_action(action, "failed")
    card = run("propose-again", action["id"], "--set", "subject=Hey").stdout
    assert "(pending, revision 1)" in card
    assert "“Hey”" in card


def test_a_client_command_imports_no_langchain(installation):
    installation.spawn = subprocess.Popen
    installation.env["PYTHONPROFILEIMPORTTIME"] = "1"
    result = installation.run("pending")  # it imports all that --help does, and opens the ledger
    assert (result.returncode, "countersign.wiring" in result.stderr) == (0, True)
    assert not [
        name for name in ("langchain", "langgraph", "openai") if f" {name}" in result.stderr
    ]
