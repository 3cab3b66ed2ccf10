from unittest.mock import Mock

from assistant.ledger import requests
from tests.support.long_threads import start, talk  # noqa: F401


def test_a_turn_never_reads_its_whole_thread(start, model, monkeypatch):
    rig = start()
    thread_id = talk(rig, 200, "word " * 200)
    made = Mock(wraps=requests.Request)
    monkeypatch.setattr(requests, "Request", made)
    model.script(notes=["Notes."], supervisor=["Fine."])
    assert rig.ask("Go on", thread_id).answer == "Fine."
    assert 0 < len({call.kwargs["seq"] for call in made.call_args_list}) < 100
