"""Threads that outgrow a small context."""

import pytest

from assistant.ledger.records import ASSISTANT, RequestStatus
from tests.support.rig import OWNER

CONTEXT = 8000
LONG = "word " * 400  # a quarter of the room for turns


@pytest.fixture
def start(open_rig, smtp, model):
    model.prompts = {"notes": "You keep the notes"}
    settings = {"smtp_url": smtp.url, "model": "m", "openai_base_url": model.url}
    return lambda: open_rig(**settings, context_tokens=CONTEXT)


def talk(rig, count, text=LONG, thread_id=None, first=0):
    """Finished turns, written straight into the ledger."""
    with rig.service.write() as tx:
        thread_id = thread_id or tx.threads.add(OWNER.name)
        for number in range(first, first + count):
            request = tx.requests.add(thread_id, f"<{number}> {text}", OWNER, None)
            tx.requests.end(request.id, RequestStatus.DONE, ASSISTANT, answer="Yes.")
    return thread_id


def sent(model, agent="supervisor", roles=("user", "assistant")):
    messages = model.received[agent][-1]["messages"]
    return "\n".join(each["content"] or "" for each in messages if each["role"] in roles)
