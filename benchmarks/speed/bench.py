"""Running a load on a subject, in a fresh process and a fresh folder."""

import multiprocessing
import os
import tempfile
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from benchmarks.speed import loads
from benchmarks.speed.servers import Model, Smtp
from benchmarks.speed.setting import Setting
from tests.support.variables import READ_BY_US


class Bench:
    def __init__(self, scratch: Path) -> None:
        for name in list(os.environ):  # so that no run can reach the developer's own accounts
            if name.upper().startswith(READ_BY_US):
                del os.environ[name]
        self.model, self.smtp, self._scratch = Model(), Smtp(), scratch
        self.home = scratch  # of the last run

    def fresh(self, **changes: Any) -> Setting:
        self.home = Path(tempfile.mkdtemp(dir=self._scratch))
        self.model.prompts.clear()
        self.smtp.mails.clear()
        return Setting(self.home, self.model.url, self.smtp.port, **changes)

    def run(self, name: str, load: Callable[..., Any], *args: int, **changes: Any) -> Any:
        setting, spawn = self.fresh(**changes), multiprocessing.get_context("spawn")
        ours, theirs = spawn.Pipe()
        log = self._scratch / "subject.log"
        child = spawn.Process(target=_child, args=(theirs, log, name, setting, load, args))
        child.start()
        theirs.close()
        try:
            return ours.recv()
        except EOFError:
            raise SystemExit(f"The {name} failed:\n{log.read_text()[-3000:]}") from None
        finally:
            child.kill()
            child.join()

    def expect_once(self, requests: int) -> None:
        """A figure counts only if each request's mail and invitation came, once."""
        numbers = range(loads.WARM_UP + requests)
        assert all(len(self.smtp.arrivals(number)) == 1 for number in numbers)
        assert len(self.smtp.mails) == 2 * len(numbers)


def _child(
    pipe: Connection, log: Path, name: str, setting: Setting, load: Callable[..., Any], args: Any
) -> None:
    with log.open("w") as output:
        os.dup2(output.fileno(), 1)
        os.dup2(output.fileno(), 2)
    try:
        pipe.send(load(loads.start(name, setting), *args))
    except BaseException:
        traceback.print_exc()
    os._exit(0)
