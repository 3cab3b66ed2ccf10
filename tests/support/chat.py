"""The owner's phone, and the worker's side of the chat in the test's own thread."""

import pytest

from assistant.features.chat import messenger_of, pairing, store
from assistant.features.chat.session import Session
from tests.support.telegram.people import buttons
from tests.support.telegram.text import covered


def bot_settings(telegram):
    return {"telegram_token": telegram.token, "telegram_api_url": telegram.url}


def labels(message):
    return list(buttons(message))


def marked(message, *types):
    """The parts of a message that have one of these faces, or that can be tapped as such."""
    return [covered(message, it) for it in message.get("entities", ()) if it["type"] in types]


class Phone:
    """The rig needs `bot_settings`. `person` can write and press without the worker hearing yet."""

    def __init__(self, rig, telegram, person=None):
        self.rig, self.telegram = rig, telegram
        self.person = person or telegram.person("Olive", "olive")
        self.messenger = messenger_of(rig.service)
        self.session = Session(rig.service, self.messenger, has_model=bool(rig.app.settings.model))

    def code(self):
        return pairing.invite(self.rig.service, self.messenger).code

    def pair(self):
        self.write(f"/start {self.code()}")
        assert pairing.paired(self.rig.service, self.messenger)
        return self

    def hear(self):
        """The worker takes up what was written and pressed, and answers the presses."""
        self.session.listen(wait_seconds=0)
        self.session.errands.run(wait_seconds=0)

    def sync(self):
        """And it brings the chat up to date."""
        self.hear()
        self.session.send()

    def work(self):
        self.rig.work()
        self.sync()

    def write(self, text, **more):
        """Returns the bot's last message, once nothing more is due."""
        self.person.write(text, **more)
        self.hear()
        self.work()
        return self.last

    def press(self, message, label=None, data=None):
        """Returns what the press is answered with. Nothing is carried out yet."""
        press = self.person.press(message, label, data)
        self.sync()
        return press.answer["text"]

    @property
    def last(self):
        return self.person.received[-1]

    def card(self, action):
        """The message that stands for the action, brought up to date."""
        self.sync()
        with self.rig.ledger.read() as tx:
            mirror = store.mirror(tx, store.mirrors.c.subject == action.id)
        return self.person.chat.messages[int(mirror.message_id)]

    def cards(self):
        """The messages that can be approved."""
        return [each for each in self.person.received if "Approve" in buttons(each)]


@pytest.fixture
def open_phone(open_rig, smtp, telegram):
    """Each call is a worker that starts on the same home."""
    phones = []

    def open_one(person=None, **settings):
        rig = open_rig(**{"smtp_url": smtp.url} | bot_settings(telegram) | settings)
        phones.append(Phone(rig, telegram, person))
        return phones[-1]

    yield open_one
    for each in phones:
        each.session.rest()


@pytest.fixture
def phone(open_phone):
    """Paired, in basic mode."""
    return open_phone().pair()
