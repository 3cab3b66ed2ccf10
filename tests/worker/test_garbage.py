import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = """
import os, threading
from benchmarks.memory import megabytes
from tests.support.waiting import wait_for
from worker.garbage import collect_seldom, stay_small

collect_seldom()
stay_small()
idle, done = megabytes(os.getpid()), threading.Semaphore(0)

def open_a_mail():
    for size in (20, 15):  # after the first, malloc would keep the second for this thread
        cycle = [b"x" * size * 2**20]
    cycle.append(cycle)
    del cycle
    done.release()
    threading.Event().wait()

for _ in range(12):
    threading.Thread(target=open_a_mail, daemon=True).start()
    done.acquire()
wait_for(lambda: megabytes(os.getpid()) < idle + 40, "the memory to be given back", 20)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="Memory is read from /proc.")
def test_large_mail_that_threads_have_left_in_cycles_is_given_back():
    subprocess.run([sys.executable, "-c", SCRIPT], cwd=Path(__file__).parents[2], check=True)
