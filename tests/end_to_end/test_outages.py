"""Real processes, while what they depend on is away."""

import json
import resource
import sqlite3
import sys
from contextlib import closing

import pytest
import redis as redis_client

from tests.support.installation import SHORT_LEASE
from tests.support.main_job import run_main_job
from tests.support.postgres_server import PostgresServer
from tests.support.rig import MAIL, MAIN_JOB, TOKEN
from tests.support.smtp_server import Hold
from tests.support.waiting import wait_for


def test_work_goes_on_while_redis_is_emptied_away_and_back(installation, redis, smtp):
    installation.configure(broker_url=redis.url)
    broker = redis_client.Redis(port=redis.port)
    web = installation.start("web")
    lost = installation.submit(MAIL)
    wait_for(lambda: broker.llen("countersign"))
    broker.flushall()
    worker = installation.start("worker")
    installation.until(lost, "waiting")

    redis.close()
    run_main_job(installation, smtp)

    redis.start()
    wait_for(lambda: any(client["cmd"] == "brpop" for client in broker.client_list()))
    complaints = worker.output().count("broker.unavailable")
    installation.proposal(MAIL)
    assert worker.output().count("broker.unavailable") == complaints > 0

    logged = [line for each in (web, worker) for line in each.output().splitlines()]
    entries = [json.loads(line) for line in logged if not line.startswith(("  ", "Countersign"))]
    assert {"action.approved", "action.done"} <= {entry["event"] for entry in entries}
    assert not [line for line in logged if TOKEN in line or "mockups" in line or "bob@" in line]


@pytest.mark.slow
def test_a_mail_that_is_taken_while_postgres_is_away_gets_its_receipt(installation, smtp):
    with closing(PostgresServer()) as postgres:
        installation.configure(**postgres.new_database())
        installation.start()
        smtp.faults.append(hold := Hold())
        action = installation.proposal(MAIL)
        installation.decide(action, "approve")
        assert hold.reached.wait(60)
        postgres.stop()
        hold.released.set()
        wait_for(lambda: smtp.hung_up == 1)
        refused = installation.api.post("/requests", json={"text": MAIL})
        assert (refused.status_code, "Check the server" in refused.text) == (503, True)

        postgres.start()
        installation.until({"id": action["request_id"]}, "done")
        assert (installation.action(action)["status"], len(smtp.mails)) == ("done", 1)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux can limit a running process.")
def test_a_disk_that_takes_no_more_gives_an_error_and_corrupts_nothing(installation, smtp):
    server = installation.start(**SHORT_LEASE)
    smtp.early_faults.append(hold := Hold())
    sending, waiting = installation.proposal(MAIL), installation.proposal(MAIL)
    installation.decide(sending, "approve")
    assert hold.reached.wait(60)

    room = resource.prlimit(server.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, (1, room[1]))
    hold.released.set()
    decision = {"type": "approve", "revision": 1}
    for path, body in [
        ("/requests", {"text": MAIN_JOB}),
        (f"/actions/{waiting['id']}/decision", decision),
    ]:
        refused = installation.api.post(path, json=body)
        assert (refused.status_code, "free space" in refused.text) == (503, True)
    wait_for(lambda: smtp.hung_up == 1)
    assert (installation.action(waiting)["status"], smtp.offered) == ("pending", [])

    resource.prlimit(server.pid, resource.RLIMIT_FSIZE, room)
    installation.decide(waiting, "approve")
    for action in (sending, waiting):
        installation.until({"id": action["request_id"]}, "done")
    with closing(sqlite3.connect(installation.home / "countersign.db")) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    assert len(smtp.mails) == 2
