"""What `countersign ask` says last, and `pending` afterwards."""

import pytest
from typer.testing import CliRunner

from assistant.service.reading import health, queries
from countersign.cli import app, ask, reading
from tests.support import stories
from tests.support.model_server import Http
from tests.support.scripts import TO_EMAIL, mail


@pytest.fixture
def run(scripted, monkeypatch):
    """`work` takes its turn whenever the command looks for a worker."""

    def one(work, typed="approve\n"):
        monkeypatch.setattr(ask, "open_app", lambda: scripted.app)
        monkeypatch.setattr(health, "worker_is_alive", lambda _: work() or True)
        return CliRunner().invoke(app, ["ask", "Remind Bob"], typed).output

    return one


def test_an_answer_that_was_overtaken_comes_before_the_outcome(run, scripted, model, smtp):
    model.script(supervisor=[TO_EMAIL, "It was refused."], email=[mail(), "Refused."])
    smtp.faults.append(stories.REFUSAL)

    def work_while_the_owner_mends_it_on_the_page():
        scripted.work()
        for each in queries.waiting(scripted.service).items:
            if each.can_be_proposed_again:
                scripted.decide(stories.again(scripted, each), "approve")

    said = run(work_while_the_owner_mends_it_on_the_page)
    assert said.index("Before things changed") < said.index("It was refused.")
    assert said.rindex("It was refused.") < said.index("Done: 1 mail.")


def test_it_does_not_wait_in_silence_for_a_mail_that_is_stuck(run, scripted, model, smtp, clock):
    model.script(supervisor=[TO_EMAIL], email=[mail()])
    smtp.faults.extend([stories.NOT_NOW] * 10)
    said = run(lambda: clock.pass_(minutes=5) or scripted.work())
    assert "It is stuck: " in said
    assert ("Try later" in said, "countersign stop act_" in said) == (True, True)


def test_a_saved_edit_is_offered_again_and_not_sent(run, scripted, model, smtp, monkeypatch):
    model.script(supervisor=[TO_EMAIL], email=[mail()])
    monkeypatch.setattr(ask, "ask_for_changes", lambda *_: {"subject": "Plans"})
    said = run(scripted.work, "save\nlater\n")
    assert "Waiting for a decision: Mail “Plans”" in said
    assert (said.count(" / save / "), smtp.envelopes) == (2, [])


def test_pending_names_a_request_that_failed(scripted, model, monkeypatch):
    model.script(supervisor=[Http(401)])
    request = scripted.ask("Remind Bob")
    monkeypatch.setattr(reading, "open_app", lambda: scripted.app)
    said = CliRunner().invoke(app, ["pending"]).output
    assert [each in said for each in ("Remind Bob", request.thread_id, "Nothing waits")] == [
        True,
        True,
        False,
    ]
    assert request.error.split(". ")[0] in said
    assert "Waiting for you: 1" in CliRunner().invoke(app, ["status"]).output
