"""Asking and deciding in a chat. Only `telegram` knows which service that is."""

from functools import partial

from assistant.features.chat import store
from assistant.features.chat.messenger import Messenger
from assistant.features.chat.session import Session
from assistant.ledger.database import Transaction
from assistant.service import AskModel, Feature, Job, Service

PAUSE_SECONDS = 0.25
TIDY_SECONDS = 3600


class Chat(Feature):
    def __init__(self, messenger: Messenger | None) -> None:
        self.messenger = messenger

    def on_restore(self, tx: Transaction) -> None:
        """This home's pairing stays, and its messages are compared with the restored cards."""
        store.doubt_everything(tx)

    def jobs(self, service: Service, ask: AskModel | None) -> list[Job]:
        if not self.messenger:
            return []
        session = Session(service, self.messenger, has_model=ask is not None)
        return [
            Job("chat listening", PAUSE_SECONDS, session.listen, session.rest),
            Job("chat sending", PAUSE_SECONDS, session.send, session.rest),
            Job("chat errands", PAUSE_SECONDS, partial(session.errands.run, 5)),
            Job("chat tidying", TIDY_SECONDS, partial(_forget_old_messages, service)),
        ]


def messenger_of(service: Service) -> Messenger | None:
    return next((each.messenger for each in service.features if isinstance(each, Chat)), None)


def _forget_old_messages(service: Service) -> None:
    kept = min(store.MESSAGES_KEPT, service.retention or store.MESSAGES_KEPT)
    with service.write() as tx:
        store.forget(tx, tx.now - kept)
