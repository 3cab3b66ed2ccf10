from countersign.connecting.setup import Setup
from countersign.sources import load_settings
from tests.support.keyrings import keyring  # noqa: F401


def test_the_name_and_the_signature_come_back_in_a_new_home(old, new, monkeypatch):
    signature = 'Zoë Roy\n"Roy" # key = 0123456789abcdef\nhttps://roy.example/book?id=a1B2c3D4e5F6'
    monkeypatch.setenv("COUNTERSIGN_HOME", str(old.path))
    Setup().connect(Setup.presets["you"], [], {"name": "Zoë Roy", "signature": signature})
    new.restore(old.backup())
    monkeypatch.setenv("COUNTERSIGN_HOME", str(new.path))
    settings = load_settings()[0]
    assert (settings.name, settings.signature) == ("Zoë Roy", signature)
