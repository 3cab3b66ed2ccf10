"""Real processes that are stopped, killed and frozen at the worst moments."""

import signal
import subprocess
import threading

import pytest

from tests.support import scripts
from tests.support.databases import database  # noqa: F401
from tests.support.forks import Fork
from tests.support.installation import SHORT_LEASE
from tests.support.rig import MAIL
from tests.support.smtp_server import Hold
from tests.support.waiting import wait_for

sqlite_only = pytest.mark.parametrize("database", [{}], ids=["sqlite"])


def begin_send(installation, faults):
    """Approve a mail, and return once the mail server has its worker waiting."""
    hold = Hold()
    faults.append(hold)
    action = installation.proposal(MAIL)
    installation.decide(action, "approve")
    assert hold.reached.wait(60)
    return action, hold


def test_after_kill_9_every_kind_of_work_goes_on_and_no_mail_goes_twice(installation, smtp, model):
    thinking, killed = threading.Event(), threading.Event()

    def think_until_killed():
        thinking.set()
        killed.wait(60)
        return "Lost."

    installation.use_model(model)
    model.script(supervisor=[scripts.TO_EMAIL] * 2, email=[scripts.mail(subject=s) for s in "AB"])
    first = installation.start(**SHORT_LEASE)
    started, _ = begin_send(installation, smtp.faults)
    unstarted, _ = begin_send(installation, smtp.early_faults)
    model.script(supervisor=[think_until_killed] + ["Finished."] * 3, email=["Finished."] * 2)
    request = installation.submit("Hello")
    assert thinking.wait(60)
    first.kill()
    first.wait()
    killed.set()

    installation.start()
    for request_id in (request["id"], started["request_id"], unstarted["request_id"]):
        assert installation.until({"id": request_id}, "done")["answer"] == "Finished."
    assert [installation.action(each)["status"] for each in (started, unstarted)] == [
        "unknown",
        "done",
    ]
    assert [sent["Subject"] for sent in smtp.mails] == ["A", "B"]


def test_a_frozen_worker_that_wakes_up_sends_nothing_and_hands_in_its_receipt(installation, smtp):
    installation.start("web")
    installation.spawn = subprocess.Popen  # only a parent can wait for the freeze
    frozen = installation.start("worker", **SHORT_LEASE)
    installation.spawn = Fork
    started, reply = begin_send(installation, smtp.faults)
    unstarted, greeting = begin_send(installation, smtp.early_faults)
    installation.freeze(frozen)
    reply.released.set()
    greeting.released.set()

    installation.start("worker")
    installation.until_action(started, "unknown")
    installation.until_action(unstarted, "done")
    frozen.send_signal(signal.SIGCONT)
    installation.until_action(started, "done")
    frozen.terminate()
    assert (frozen.wait(), len(smtp.offered)) == (0, 2)


@sqlite_only
@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT], ids=lambda stop: stop.name)
def test_a_stop_finishes_the_send_in_progress(installation, smtp, stop):
    installation.start("web")
    worker = installation.start("worker")
    action, hold = begin_send(installation, smtp.faults)
    worker.send_signal(stop)
    wait_for(lambda: "worker.stopping" in worker.output())
    hold.released.set()
    assert (worker.wait(), installation.action(action)["status"]) == (0, "done")


@sqlite_only
@pytest.mark.slow
def test_a_stop_waits_neither_for_a_model_nor_for_a_server_that_hangs(installation, smtp, model):
    thinking, over = threading.Event(), threading.Event()
    installation.use_model(model)
    model.script(supervisor=[scripts.TO_EMAIL], email=[scripts.mail()])
    installation.start("web")
    worker = installation.start("worker", "--concurrency", "1")
    action = installation.proposal(MAIL)
    model.script(supervisor=[lambda: thinking.set() or str(over.wait(120))])
    installation.submit("Hello")
    assert thinking.wait(60)

    # The worker's only slot waits for the model, and the mail is begun all the same.
    smtp.early_faults.append(hang := Hold())
    installation.decide(action, "approve")
    assert hang.reached.wait(60)
    worker.terminate()
    assert (worker.wait(), smtp.offered) == (0, [])
    over.set()
    assert installation.action(action)["status"] == "running"  # for the next worker to take over
