"""Countersign as real processes, driven from outside."""

import os
import re
import subprocess
import sys

import httpx

from tests.support.rig import TOKEN
from tests.support.waiting import free_port, wait_for


class Installation:
    def __init__(self, folder):
        self.folder = folder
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

    def use_model(self, model):
        self.env |= {"COUNTERSIGN_MODEL": "scripted", "OPENAI_BASE_URL": model.url}

    def start(self, command="serve", *options):
        if command != "worker":
            options = ["--port", str(self.port), *options]
        log = self.folder / f"{len(self.processes)}-{command}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                [*self.command, command, *options],
                cwd=self.folder,
                env=os.environ | self.env,
                stdout=output,
                stderr=output,
            )
        process.output = log.read_text
        self.processes.append(process)
        wait_for(lambda: "Data:" in log.read_text() or process.poll() is not None, "the start")
        assert process.poll() is None, log.read_text()
        return process

    def sign_in_link(self, process):
        return wait_for(lambda: re.search(r"Sign in: (\S+)\n", process.output()))[1]

    def run(self, *arguments, typed=""):
        return subprocess.run(
            [*self.command, *arguments],
            cwd=self.folder,
            env=os.environ | self.env,
            input=typed,
            capture_output=True,
            text=True,
        )

    def submit(self, text):
        return self.api.post("/requests", json={"text": text}).raise_for_status().json()

    def until(self, request, status):
        def reached():
            current = self.api.get(f"/requests/{request['id']}").json()
            assert current["status"] != "failed" or status == "failed", current["error"]
            return current["status"] == status and current

        return wait_for(reached, f"the request to be {status}")

    def decide(self, action, decision_type, **details):
        body = {"type": decision_type, "revision": action["revision"], **details}
        return self.api.post(f"/actions/{action['id']}/decision", json=body).raise_for_status()

    def close(self):
        self.api.close()
        for process in self.processes:
            process.kill()
            process.wait()
            print(process.output())
