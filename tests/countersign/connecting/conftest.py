import pytest

from countersign.connecting.setup import Setup
from tests.support.keyrings import keyring  # noqa: F401


@pytest.fixture
def home(tmp_path):
    (tmp_path / "home").mkdir(exist_ok=True)
    return tmp_path / "home"


@pytest.fixture
def setup():
    return Setup()


@pytest.fixture
def connect(setup):
    def with_answers(name, /, *parts, **answers):
        preset = setup.presets[name]
        return setup.connect(preset, parts or list(preset.servers), answers)

    return with_answers
