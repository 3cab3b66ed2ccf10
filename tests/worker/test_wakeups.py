import socket

import pytest

from tests.support.waiting import wait_for
from worker.celery_app import CeleryWakeups, create_celery


@pytest.mark.slow
def test_a_silent_broker_is_waited_for_once_and_not_for_every_wake_up(caplog):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        wakeups = CeleryWakeups(create_celery(f"redis://127.0.0.1:{silent.getsockname()[1]}"))
        woken = []
        wakeups.without_broker = woken.append
        for number in range(5):
            wakeups.thread(str(number))
        wait_for(lambda: len(woken) == 5)
    assert caplog.messages.count("broker.unavailable") == 1
