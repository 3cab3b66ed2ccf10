"""The other side: a person in a chat with the bot."""

import secrets

from tests.support.telegram.bot import Press
from tests.support.telegram.text import formatted


def buttons(message):
    """A message's buttons, by label."""
    rows = message.get("reply_markup", {}).get("inline_keyboard", [])
    return {button["text"]: button for row in rows for button in row}


class Person:
    """A message that a test holds is a snapshot: an edit makes a new one, which `current` gives."""

    def __init__(self, bot, user, chat):
        self._bot, self.user, self.chat = bot, user, chat
        self.id, self.chat_id = user["id"], chat.about["id"]

    @property
    def received(self):
        """The bot's messages in this chat, as they are now."""
        with self._bot.changed:
            return [each for each in self.chat.messages.values() if each["from"]["is_bot"]]

    @property
    def texts(self):
        return [message["text"] for message in self.received]

    def current(self, message):
        return self.chat.messages[message["message_id"]]

    def write(self, text, reply_to=None, **more):
        """`more` adds fields of a Message, such as `forward_origin`."""
        return self.send(formatted(text) | more, reply_to)

    def send(self, content, reply_to=None):
        """Any content, such as a photo, which has no text."""
        with self._bot.changed:
            self.chat.opened = True
            message = self._bot.post(self.chat, self.user, content, reply_to)
            self._bot.queue("message", message)
        return message

    def edit(self, message, text):
        with self._bot.changed:
            edited = message | formatted(text) | {"edit_date": message["date"] + 1}
            self.chat.messages[message["message_id"]] = edited
            self._bot.queue("edited_message", edited)

    def delete(self, message):
        """The bot is not told."""
        with self._bot.changed:
            del self.chat.messages[message["message_id"]]

    def press(self, message, label=None, data=None):
        """Press a button of that snapshot, or send any `data`, as a client of one's own could."""
        press = Press(str(secrets.randbits(62)))
        query = {"id": press.id, "from": self.user, "chat_instance": str(-self.chat_id)}
        query["data"] = buttons(message)[label]["callback_data"] if data is None else data
        with self._bot.changed:
            # The bot gets the message as it is now. One that it cannot read has the date 0.
            gone = {"chat": self.chat.about, "message_id": message["message_id"], "date": 0}
            query["message"] = self.chat.messages.get(message["message_id"], gone)
            self._bot.presses[press.id] = press
            self._bot.queue("callback_query", query)
        return press

    def block(self, blocked=True):
        member = {"user": self._bot.user, "status": "member"}
        kicked = member | {"status": "kicked", "until_date": 0}
        old, new = (member, kicked) if blocked else (kicked, member)
        change = {"chat": self.chat.about, "from": self.user, "date": 1}
        with self._bot.changed:
            self.chat.blocked = blocked
            self._bot.queue(
                "my_chat_member", change | {"old_chat_member": old, "new_chat_member": new}
            )
