"""The owner's own request, when idle and in a burst of mail. Run `python -m benchmarks.triage`.

One `countersign serve` works against Dovecot. The model answers at once unless told otherwise,
which is the hard case: triage then never waits, and competes for the processor and the database.
"""

import argparse
import json
import random
import re
import sqlite3
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import closing, redirect_stdout
from datetime import UTC, datetime
from email.utils import format_datetime
from io import StringIO
from pathlib import Path

from tests.support.dovecot_server import DovecotServer
from tests.support.installation import Installation
from tests.support.mailboxes import ImapAccount, letter
from tests.support.model_server import ModelServer, call
from tests.support.triage import SORTING, imap_url, reply, verdict
from tests.support.waiting import wait_for

MOST_SLOWDOWN = 2
# Of every twenty mails.
VERDICTS = ["respond"] + ["notify"] * 3 + ["ignore"] * 16
# Longer than triage holds back, so that each request finds it at full speed.
PAUSE_SECONDS = (1.1, 1.6)
GIVE_UP_SECONDS = 3600


class Model(ModelServer):
    """Works out each step from what it is sent."""

    def __init__(self, seconds: float) -> None:
        super().__init__()
        self.prompts["triage"] = SORTING
        self._seconds, self._lock = seconds, threading.Lock()

    def reply(self, request: dict) -> object:
        time.sleep(self._seconds)
        agent = self._agent(request)
        with self._lock:
            self.steps[agent].append(self._step(agent, request["messages"]))
            return super().reply(request)

    def _step(self, agent: str, messages: list[dict]) -> object:
        if agent == "triage":
            return verdict(re.search(r"Subject: (\w+)", messages[-1]["content"])[1])
        if agent == "supervisor":
            return call("manage_email", request="Write to Bob.")
        if not (mail := re.search(r"msg_\w{18}", messages[1]["content"])):
            return call("send_email", to=["bob@example.com"], subject="Hi", body="Hello")
        return reply(mail[0]) if len(messages) > 2 else call("read_email", message_id=mail[0])


def ask(installation: Installation) -> float:
    """From sending the request until its card is there."""
    start = time.perf_counter()
    request = installation.submit("Email bob@example.com a greeting")
    installation.until(request, "waiting")
    return time.perf_counter() - start


def measure(installation: Installation, go_on: Callable[[list[float]], bool]) -> list[float]:
    times: list[float] = []
    deadline = time.monotonic() + GIVE_UP_SECONDS
    while go_on(times):
        assert time.monotonic() < deadline, "Triage did not finish."
        times.append(ask(installation))
        time.sleep(random.uniform(*PAUSE_SECONDS))
    return times


def handled(installation: Installation) -> tuple[int, int]:
    """The mails that are taken in, and those of them that have their verdict and their draft."""
    query = (
        "SELECT count(*), count(*) FILTER (WHERE stage NOT IN ('unsorted', 'to_draft', 'drafting'))"
        " FROM triage_entries"
    )
    with closing(sqlite3.connect(installation.home / "countersign.db")) as database:
        return database.execute(query).fetchone()


def burst(mails: int) -> list[bytes]:
    today = format_datetime(datetime.now(UTC))
    text = "A few lines about the plans for next week.\n" * 30
    return [
        letter(f"{VERDICTS[n % len(VERDICTS)]} {n}", text, date=today, sender=f"p{n}@example.com")
        for n in range(mails)
    ]


def run(mails: int, rounds: int, model_seconds: float) -> dict[str, list[float]]:
    with (
        tempfile.TemporaryDirectory() as scratch,
        closing(DovecotServer()) as dovecot,
        closing(ImapAccount(dovecot)) as account,
        closing(Model(model_seconds)) as model,
        redirect_stdout(StringIO()),
        closing(Installation(Path(scratch))) as installation,
    ):
        installation.use_model(model)
        installation.configure(imap_url=imap_url(account.login, dovecot.port))
        installation.start()
        turned = installation.run("triage", "on", "--hourly-cap", "1000000", "--json")
        assert json.loads(turned.stdout)["enabled"], turned.stderr
        ask(installation)  # the first one loads what is imported late

        times = {"idle, before": measure(installation, lambda done: len(done) < rounds)}
        account.other.multiappend("INBOX", burst(mails))
        wait_for(lambda: handled(installation)[0], "the burst to be noticed")
        times["burst"] = measure(
            installation, lambda done: not done or handled(installation)[1] < mails
        )
        times["idle, after"] = measure(installation, lambda done: len(done) < rounds)
        verdicts = len(model.received["triage"])
        assert verdicts == mails, f"{verdicts} verdicts for {mails} mails"
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mails", type=int, default=1000)
    parser.add_argument("--rounds", type=int, default=15, help="requests when idle")
    parser.add_argument("--model-seconds", type=float, default=0)
    options = parser.parse_args()
    times = run(options.mails, options.rounds, options.model_seconds)

    print(f"{'':<14}{'requests':>9}{'median':>11}{'slowest':>11}")
    for name, each in times.items():
        median, slowest = statistics.median(each) * 1000, max(each) * 1000
        print(f"{name:<14}{len(each):>9}{median:>8.0f} ms{slowest:>8.0f} ms")
    ratio = statistics.median(times["burst"]) / statistics.median(times["idle, before"])
    print(f"ratio of the medians, burst to idle before: {ratio:.2f}")
    return int(ratio > MOST_SLOWDOWN)


if __name__ == "__main__":
    sys.exit(main())
