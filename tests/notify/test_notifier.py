from unittest.mock import Mock

from assistant.notify import deliveries
from assistant.notify.notifier import Notifier
from tests.support.rig import MAIL


def test_the_plans_are_searched_only_when_something_has_happened(notifying, receiver, monkeypatch):
    rig = notifying()
    notifier = Notifier(rig.service, rig.service.channels[0])
    search = Mock(wraps=deliveries.next_due)
    monkeypatch.setattr(deliveries, "next_due", search)
    for _ in range(3):
        notifier.look()
    assert search.call_count == 1
    rig.proposal(MAIL)
    notifier.look()
    assert len(receiver.posts) == 1
