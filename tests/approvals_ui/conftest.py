import threading

import pytest

from approvals_ui.app import create_app
from approvals_ui.site import Site
from countersign.connecting.setup import Setup
from countersign.restarting import Process
from tests.support.rig import TOKEN
from tests.support.visitor import Visitor


@pytest.fixture
def app(rig):
    process = Process(rig.app.settings, threading.Event(), can_restart=False)
    hosts = frozenset({"localhost"})
    return create_app(Site(rig.service, rig.app.access, None, hosts, Setup(), process))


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
