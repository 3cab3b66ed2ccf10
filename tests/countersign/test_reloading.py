"""Saved settings reach running processes. The test saves them, as `countersign setup` would."""

from contextlib import closing

import pytest
from pydantic import BaseModel

from assistant.errors import SettingsChanged
from assistant.ledger import bulletins
from countersign import reloading
from countersign.connecting.setup import Setup
from countersign.links import pages_url
from countersign.reloading import Reloader
from countersign.sources import load_settings, read_sources
from tests.support.model_server import Http, ModelServer, call
from tests.support.rig import MAIL
from tests.support.scripts import TO_EMAIL, mail
from tests.support.search_server import SearchServer
from tests.support.smtp_server import Hold, SmtpServer
from tests.support.toolbox import TO_CLERK
from tests.support.waiting import free_port, wait_for


def send_through(server):
    setup = Setup()
    answers = {"email": "me@example.org", "smtp_url": server.url}
    assert setup.connect(setup.presets["mail"], ["sending"], answers).saved


def write_model(home, server):
    home.mkdir(exist_ok=True)
    (home / "config.toml").write_text(f'model = "m"\nopenai_base_url = "{server.url}"')


@pytest.fixture
def saved(installation, smtp):
    """An installation whose mail server is saved, and not in the environment."""
    del installation.env["COUNTERSIGN_SMTP_URL"]
    send_through(smtp)
    return installation


@pytest.fixture
def reloader(rig):
    opened = []

    def open_one():
        opened.append(Reloader(read_sources(), None, works=True))
        return opened[-1]

    yield open_one
    for each in opened:
        each.current().app.service.ledger.close()


@pytest.mark.slow
def test_separate_processes_send_nothing_through_a_forgotten_or_replaced_server(saved, smtp):
    worker, web = saved.launch("worker"), saved.start("web")
    under_way, next_one = saved.proposal(MAIL), saved.proposal(MAIL.replace("Hi", "Again"))
    smtp.early_faults.append(hold := Hold())
    saved.decide(under_way, "approve")
    assert hold.reached.wait(60)
    with closing(SmtpServer()) as other:
        send_through(other)
        hold.released.set()
        saved.until_action(under_way, "done")

        assert saved.run("setup", "--disconnect", "sending").returncode == 0
        approval = {"type": "approve", "revision": next_one["revision"]}
        saved.api.post(f"/actions/{next_one['id']}/decision", json=approval)
        wait_for(lambda: "not_delivered" in str(saved.action(next_one)["warnings"]))
        assert saved.action(next_one)["status"] == "pending"
        assert (smtp.offered, len(other.mails)) == ([], 1)
    assert (worker.poll(), web.poll()) == (None, None)


@pytest.mark.slow
def test_broken_settings_hold_the_work_and_stop_nothing(saved, smtp, open_rig):
    serve, config = saved.start(), saved.home / "config.toml"
    action, sound, ledger = saved.proposal(MAIL), config.read_text(), open_rig().ledger

    def told():
        with ledger.read() as tx:
            return [each.text for each in bulletins.newest(tx, 5)]

    config.write_text(f"{sound}\noops")
    saved.decide(action, "approve")
    request = saved.submit(MAIL.replace("Hi", "Again"))
    assert "config.toml cannot be read" in wait_for(told)[0]
    assert (saved.action(action)["status"], smtp.offered) == ("approved", [])

    config.write_text(sound)
    saved.until_action(action, "done")
    saved.until(request, "waiting")
    wait_for(lambda: not told())
    assert (len(smtp.mails), serve.poll()) == (1, None)


@pytest.mark.slow
def test_a_request_in_flight_goes_on_with_the_new_model(installation, model):
    write_model(installation.home, model)
    installation.start()
    with closing(ModelServer()) as other:

        def replaced_meanwhile():
            write_model(installation.home, other)
            return TO_EMAIL

        model.script(supervisor=[replaced_meanwhile])
        other.script(email=[mail()])
        assert installation.proposal("Write to Bob")["tool"] == "send_email"
        other.check()


@pytest.mark.slow
def test_a_call_that_the_model_was_writing_does_not_go_to_a_replaced_tool(installation, model):
    def write_team(engine):
        clerk = 'description = "Clerk"\nprompt = "You are the clerk."\ntools = ["web_search"]'
        table = engine.table("trusted = true")
        (installation.home / "team.toml").write_text(f"[agents.clerk]\n{clerk}\n{table}")

    def replaced_meanwhile():
        write_team(new)
        return call("web_search", query="Lisbon")

    with closing(SearchServer()) as old, closing(SearchServer()) as new:
        write_model(installation.home, model)
        write_team(old)
        installation.start()
        model.prompts = {"clerk": "You are the clerk."}
        model.script(supervisor=[TO_CLERK, "Done."], clerk=[replaced_meanwhile, "Found."])
        installation.until(installation.submit("Look Lisbon up"), "done")
        assert (old.queries, new.queries) == ([], ["Lisbon"])


def test_a_failed_call_is_not_tried_again_on_a_forgotten_model(rig, reloader, model):
    class Answer(BaseModel):
        text: str

    def forgotten_meanwhile():
        Setup().disconnect("model")
        return Http(503)

    write_model(rig.home, model)
    running = reloader()
    model.script(unknown=[forgotten_meanwhile])
    with pytest.raises(SettingsChanged):
        running.equipment().ask("default", "Answer.", "Hello", Answer, "answer")
    assert running.equipment().ask is None


def test_a_file_that_an_editor_has_just_emptied_does_not_bring_the_defaults(
    rig, reloader, monkeypatch
):
    (config := rig.home / "config.toml").write_text("expire_days = 0")
    running = reloader()
    config.write_text("")
    with monkeypatch.context() as patch:
        patch.setattr(reloading, "sleep", lambda _: config.write_text("expire_days = 30"))
        service = running.current().app.service
    assert (service.expire_after, service.outdated()) == (None, True)
    assert running.current().app.service.expire_after.days == 30


def test_a_team_and_skills_that_appear_are_taken_up(rig, reloader):
    running = reloader()
    (skill := rig.home / "skills" / "brief").mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\ndescription: For briefs\n---\nBe brief.")
    assert [each.name for each in running.current().app.team.skills] == ["brief"]
    (rig.home / "team.toml").write_text('[mcp.notes]\ncommand = "notes"')
    server = running.current().app.service.accounts.mcp["notes"]

    (rig.home / "config.toml").write_text("buffer_minutes = 5")
    assert running.current().app.service.accounts.mcp["notes"] is server
    (rig.home / "team.toml").write_text('[mcp.notes]\ncommand = "other"')
    assert running.current().app.service.accounts.mcp["notes"] is not server


@pytest.mark.slow
def test_links_name_the_pages_that_still_run(installation):
    first = installation.start("web")
    second = installation.start("web", "--port", str(other_port := free_port()))
    second.kill()
    second.wait()
    login = installation.run("login")
    assert (login.stdout.startswith(f"{installation.url}/sign-in"), login.stderr) == (True, "")
    assert pages_url(load_settings()[0]) == installation.url

    first.kill()
    first.wait()
    login = installation.run("login")
    assert "Countersign is not running" in login.stderr
    assert f":{other_port}/" not in login.stdout
