"""What the README tells a new owner to do, with real processes."""

import pytest

from assistant.team.providers import Provider
from tests.support.main_job import run_main_job
from tests.support.providers import ALL, Responses, case
from tests.support.providers.steps import TO_CALENDAR, TO_EMAIL, event, mail


def set_up(installation, server):
    match server.provider:
        case Provider.OLLAMA:
            answers = [server.url]
        case Provider.COMPATIBLE:
            answers = [server.url, server.key]
        case _:  # setup does not ask where a hosted provider is
            installation.env[server.provider.server.url_variable] = server.url
            answers = [server.key]
    typed = "\n".join([*answers, server.model, ""])
    return installation.run("setup", server.provider.value, typed=typed)


@pytest.mark.parametrize("kind", [case(each, quick=[Responses]) for each in ALL])
def test_the_readmes_request_runs_from_setup_to_receipts(server, installation, smtp):
    done = set_up(installation, server)
    assert done.returncode == 0, done.stdout + done.stderr
    assert all(name in done.stdout for name in server.models)
    probes = [(asked.streamed, asked.turns[-1].role) for asked in server.received["probe"]]
    assert probes == [(True, "user"), (True, "tool")]

    server.script(
        supervisor=[[TO_CALENDAR, TO_EMAIL], "All handled."],
        calendar=[event(final=True)],
        email=[mail(final=True), "Sent as edited."],
    )
    worker = installation.start()
    request = run_main_job(installation, smtp)

    assert request["answer"] == "All handled."
    assert all(action["receipt"] for action in request["actions"])
    assert server.key not in done.stdout + done.stderr + worker.output()
