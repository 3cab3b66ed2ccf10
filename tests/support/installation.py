"""Countersign as real processes, driven from outside."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing
from pathlib import Path
from tempfile import NamedTemporaryFile

import httpx

from countersign.settings import variable
from tests.support.rig import TOKEN
from tests.support.waiting import free_port, wait_for

# For a process whose leases a test waits out. It can still stall for two seconds and keep them.
# The process that takes over should have the usual lease time, so that it loses none of its own.
SHORT_LEASE = {variable("lease_seconds"): "3"}


class Installation:
    def __init__(self, folder, spawn=subprocess.Popen):
        self.folder, self.spawn = folder, spawn
        self.home = folder / "home"
        self.command = [sys.executable, "-m", "countersign"]
        self.env = {
            "COUNTERSIGN_HOME": str(self.home),
            "COUNTERSIGN_TOKEN": TOKEN,
            "COUNTERSIGN_EMAIL": "me@example.org",
            "COUNTERSIGN_TIMEZONE": "Europe/Berlin",
            "COUNTERSIGN_UNDO_SECONDS": "0",
        }
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.api = httpx.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {TOKEN}"},
            timeout=60,
            trust_env=False,
        )
        self.processes = []

    def configure(self, **settings):
        self.env |= {variable(name): str(value) for name, value in settings.items()}

    def use_model(self, model):
        self.configure(model="scripted", openai_base_url=model.url)

    def start(self, command="serve", *options, **env):
        process = self.launch(command, *options, **env)
        wait_for(lambda: process.started() or process.poll() is not None, "the start")
        assert process.poll() is None, process.output()
        return process

    def launch(self, command, *options, **env):
        if command != "worker":
            options = ["--port", str(self.port), *options]
        log = self.folder / f"{len(self.processes)}-{command}.log"
        with Path(os.devnull).open() as nothing, log.open("w") as output:
            process = self._spawn([command, *options], env, nothing, output, output)
        process.output = log.read_text
        process.started = lambda: "Data:" in log.read_text()
        self.processes.append(process)
        return process

    def freeze(self, process):
        """SIGSTOP, but not in the middle of a write to SQLite, which would hold up all others."""
        path = self.home / "countersign.db"
        with closing(sqlite3.connect(path if path.exists() else ":memory:", 60)) as database:
            database.execute("BEGIN IMMEDIATE")
            process.send_signal(signal.SIGSTOP)
            os.waitpid(process.pid, os.WUNTRACED)

    def sign_in_link(self, process):
        return wait_for(lambda: re.search(r"Sign in: (\S+)\n", process.output()))[1]

    def run(self, *arguments, typed=""):
        with ExitStack() as stack:
            streams = [stack.enter_context(NamedTemporaryFile("w+")) for _ in range(3)]
            Path(streams[0].name).write_text(typed)
            process = self._spawn(arguments, {}, *streams)
            stack.callback(process.kill)
            status = process.wait()
            output = [Path(stream.name).read_text() for stream in streams[1:]]
        return subprocess.CompletedProcess(process.args, status, *output)

    def _spawn(self, arguments, env, stdin, stdout, stderr):
        return self.spawn(
            [*self.command, *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.env | env,
            stdin=stdin,
            stdout=stdout,
            stderr=stderr,
        )

    def submit(self, text):
        return self.api.post("/requests", json={"text": text}).raise_for_status().json()

    def until(self, request, status):
        def reached():
            current = self.api.get(f"/requests/{request['id']}").json()
            assert current["status"] != "failed" or status == "failed", current["error"]
            return current["status"] == status and current

        return wait_for(reached, f"the request to be {status}")

    def proposal(self, text):
        [action] = self.until(self.submit(text), "waiting")["actions"]
        return action

    def action(self, action):
        return self.api.get(f"/actions/{action['id']}").raise_for_status().json()

    def until_action(self, action, status):
        wait_for(lambda: self.action(action)["status"] == status, f"the action to be {status}")
        return self.action(action)

    def until_pending(self, tool):
        def pending():
            actions = self.api.get("/actions?status=pending").json()["items"]
            return [action for action in actions if action["tool"] == tool]

        return wait_for(pending, f"a card for {tool}")

    def decide(self, action, decision_type, **details):
        body = {"type": decision_type, "revision": action["revision"], **details}
        return self.api.post(f"/actions/{action['id']}/decision", json=body).raise_for_status()

    def close(self):
        self.api.close()
        for process in self.processes:
            process.kill()
            process.wait()
            print(process.output())
