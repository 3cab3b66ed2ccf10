"""A stand-in for the Telegram Bot API that keeps state, over HTTP on loopback.

It is written from the Bot API's documentation (10.1), with most of its error texts from the source
of Telegram's Bot API server. It refuses what Telegram refuses. It is stricter in one way: Telegram
ignores a parameter that it does not know, while here such a call is refused and fails the test.
`bot` has the methods, `people` the other side, and `server` the trouble that a test can order.
"""

from contextlib import closing

import pytest

from tests.support.telegram.server import TelegramServer


@pytest.fixture
def telegram():
    with closing(TelegramServer()) as server:
        yield server
    assert not server.mistakes
