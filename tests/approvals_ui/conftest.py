import pytest

from tests.support.rig import TOKEN
from tests.support.showcase import app_of
from tests.support.visitor import Visitor


@pytest.fixture
def app(rig):
    return app_of(rig)


@pytest.fixture
def api(app):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"
    return client


@pytest.fixture
def stranger(app):
    return Visitor(app)


@pytest.fixture
def owner(app):
    visitor = Visitor(app)
    visitor.post("/sign-in", token=TOKEN)
    return visitor
