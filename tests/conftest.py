import os
from contextlib import closing

import pytest

from tests.support.installation import Installation
from tests.support.model_server import ModelServer
from tests.support.postgres_server import PostgresServer
from tests.support.redis_server import RedisServer
from tests.support.rig import Clock, Rig
from tests.support.smtp_server import SmtpServer


@pytest.fixture(autouse=True)
def _own_settings(monkeypatch, tmp_path):
    """No test may reach the developer's own data, keyring, model or mail server."""
    for name in list(os.environ):
        if name.upper().startswith(("COUNTERSIGN_", "OPENAI_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("COUNTERSIGN_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def smtp():
    with closing(SmtpServer()) as server:
        yield server


@pytest.fixture
def model():
    with closing(ModelServer()) as server:
        yield server
    server.check()


@pytest.fixture
def redis(tmp_path):
    with closing(RedisServer(tmp_path)) as server:
        yield server


@pytest.fixture(scope="session")
def postgres():
    with closing(PostgresServer("-c", "fsync=off")) as server:
        yield server


@pytest.fixture
def database():
    """The settings that choose the database. None means SQLite."""
    return {}


@pytest.fixture
def open_rig(tmp_path, clock, database):
    """Each call opens the same home again, as a restart would."""
    rigs = []

    def open_one(home="home", **settings):
        rigs.append(Rig(tmp_path / home, clock, **database | settings))
        return rigs[-1]

    yield open_one
    for each in rigs:
        each.ledger.close()


@pytest.fixture
def rig(open_rig, smtp):
    """In basic mode."""
    return open_rig(smtp_url=smtp.url)


@pytest.fixture
def scripted(open_rig, smtp, model):
    """With ChatOpenAI talking to the scripted server."""
    return open_rig(smtp_url=smtp.url, model="scripted", openai_base_url=model.url)


@pytest.fixture
def installation(tmp_path, smtp, database):
    with closing(Installation(tmp_path)) as made:
        made.configure(smtp_url=smtp.url, **database)
        yield made
