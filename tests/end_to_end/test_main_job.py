import signal

import pytest

from tests.support import scripts
from tests.support.main_job import run_main_job


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=lambda stop: stop.name)
def test_the_main_job_through_a_model_with_a_restart_while_it_waits(
    installation, smtp, model, stop
):
    installation.use_model(model)
    scripts.main_job(model)
    first = installation.start()

    def restart():
        first.send_signal(stop)
        assert first.wait() == (0 if stop is signal.SIGINT else -stop)
        installation.start()

    assert run_main_job(installation, smtp, restart)["answer"] == "All handled."
    assert "Traceback" not in first.output()


def test_web_and_worker_need_no_broker_between_them(installation, smtp):
    installation.start("web")
    installation.start("worker")
    assert "Sent “Reminder: Design review”" in run_main_job(installation, smtp)["answer"]
