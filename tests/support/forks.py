"""`countersign` as a fork of a process that has done the imports, which take seconds each time."""

import os
import signal
import subprocess
import sys
from multiprocessing import get_context

from countersign.__main__ import main

_CONTEXT = get_context("forkserver")
_CONTEXT.set_forkserver_preload(
    [
        "countersign.cli",
        "countersign.processes",
        "assistant.agents.models.compatible",
        "assistant.agents.runner",
        "openai.resources.chat",
    ]
)


class Fork:
    """The part of `subprocess.Popen` that the tests use. The streams must be files with names."""

    def __init__(self, args, *, cwd, env, stdin, stdout, stderr):
        assert args[1:3] == ["-m", "countersign"], "Start any other command with Popen."
        streams = [stream.name for stream in (stdin, stdout, stderr)]
        self._process = _CONTEXT.Process(target=_become, args=(args, cwd, env, streams))
        self._process.start()
        self.args, self.pid = args, self._process.pid

    def poll(self):
        return self._process.exitcode

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self.poll() is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def terminate(self):
        self.send_signal(signal.SIGTERM)

    def kill(self):
        self._process.kill()


def _become(args, cwd, env, streams):
    for number, path in enumerate(streams):
        os.dup2(os.open(path, os.O_WRONLY | os.O_APPEND if number else os.O_RDONLY), number)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.orig_argv, sys.argv = args, args[2:]
    with open(0, closefd=False) as sys.stdin:
        main()
