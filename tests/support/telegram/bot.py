"""One bot's state and the methods of the Bot API. Its caller holds `changed`."""

import itertools
import json
import re
import threading
import time
from dataclasses import dataclass, field

from tests.support.telegram.refusal import Refusal, Unknown, bad_request
from tests.support.telegram.text import formatted, keyboard, units

MAX_POLL_SECONDS = 50
MAX_ANSWER = 200
INTEGERS = {"offset", "limit", "timeout", "message_id", "cache_time"}
STRINGS = {"text", "chat_id", "callback_query_id", "action", "language_code"}
NOT_MODIFIED = (
    "message is not modified: specified new message content and reply markup are exactly the same "
    "as a current content and reply markup of the message"
)
RIVAL_POLLER = (
    "Conflict: terminated by other getUpdates request; "
    "make sure that only one bot instance is running"
)
METHODS = {}  # lower-case name: (function, the parameters that it takes)


def method(name, parameters=""):
    def register(function):
        METHODS[name.lower()] = function, set(parameters.split())
        return function

    return register


@dataclass
class Chat:
    about: dict  # the API's Chat
    messages: dict = field(default_factory=dict)  # by id, in order, as each is now
    asking: set = field(default_factory=set)  # the ids of those sent with a ForceReply
    opened: bool = False  # a bot cannot write first
    blocked: bool = False


@dataclass
class Press:
    id: str
    answer: dict | None = None  # the parameters of answerCallbackQuery
    expired: bool = False  # a test sets this to make it too old to answer


class Bot:
    def __init__(self, user):
        self.user = user
        self.changed = threading.Condition()
        self.chats, self.presses, self.commands = {}, {}, []
        self.updates = []  # not yet confirmed
        self.again = []  # to be delivered once more, whatever the offset
        self.history = []  # every update that was queued
        self.webhook = ""
        self.allowed = []
        self.closed = False
        self._poll = None
        self._next_update_id, self._message_ids = 700_000_001, itertools.count(1)

    def call(self, name, parameters):
        if name.lower() not in METHODS:
            raise Unknown(404, "Not Found")
        function, known = METHODS[name.lower()]
        if unknown := set(parameters) - known:
            raise Unknown(400, f"Bad Request: unknown parameters {sorted(unknown)}")
        return function(self, **{key: _parsed(key, value) for key, value in parameters.items()})

    def queue(self, kind, content):
        if not self.allowed or kind in self.allowed:
            update = {"update_id": self._next_update_id, kind: json.loads(json.dumps(content))}
            self._next_update_id += 1
            self.updates.append(update)
            self.history.append(update)
            self.changed.notify_all()

    def restart_ids(self, first=1000):
        """After a week without updates, the next id is chosen at random, so it may be lower."""
        self._next_update_id = first

    def post(self, chat, sender, content, reply_to=None):
        message = {"message_id": next(self._message_ids), "from": sender, "chat": chat.about}
        message |= {"date": int(time.time())} | content
        if reply_to:
            message["reply_to_message"] = _without(reply_to, "reply_to_message")
        chat.messages[message["message_id"]] = message
        return message

    @method("getMe")
    def get_me(self):
        return self.user | {
            "can_join_groups": True,
            "can_read_all_group_messages": False,
            "supports_inline_queries": False,
        }

    @method("getUpdates", "offset limit timeout allowed_updates")
    def get_updates(self, offset=0, limit=100, timeout=0, allowed_updates=None):
        if self.webhook:
            raise Refusal(
                409,
                "Conflict: can't use getUpdates method while webhook is active; "
                "use deleteWebhook to delete the webhook first",
            )
        if allowed_updates is not None:
            self.allowed = allowed_updates
        if offset < 0:
            self.updates = self.updates[offset:]
        elif offset <= self._next_update_id + 10:  # one far beyond the queue's end is ignored
            self.updates = [update for update in self.updates if update["update_id"] >= offset]
        if timeout > 0 and not (self.updates or self.again):
            self._wait(min(timeout, MAX_POLL_SECONDS))
        limit = min(max(limit, 1), 100)
        given, self.again = (self.again + self.updates)[:limit], self.again[limit:]
        return given

    @property
    def is_polled(self):
        return self._poll is not None

    def _wait(self, seconds):
        """Of two long polls, it is the earlier one that is ended."""
        self._poll = mine = object()
        self.changed.notify_all()
        self.changed.wait_for(
            lambda: self.updates or self.again or self.closed or self._poll is not mine, seconds
        )
        if self._poll is not mine:
            raise Refusal(409, RIVAL_POLLER)
        self._poll = None

    @method("deleteWebhook", "drop_pending_updates")
    def delete_webhook(self, drop_pending_updates=False):
        self.webhook = ""
        if drop_pending_updates:
            self.updates = []
        return True

    @method("getWebhookInfo")
    def get_webhook_info(self):
        waiting = len(self.updates)
        return {
            "url": self.webhook,
            "has_custom_certificate": False,
            "pending_update_count": waiting,
        }

    @method("setMyCommands", "commands scope language_code")
    def set_my_commands(self, commands=(), **_):
        for command in commands:
            if not re.fullmatch("[a-z0-9_]{1,32}", command["command"]):
                raise bad_request("BOT_COMMAND_INVALID")
            if not 1 <= len(command["description"]) <= 256:
                raise bad_request("BOT_COMMAND_DESCRIPTION_INVALID")
        self.commands = commands
        return True

    @method("sendChatAction", "chat_id action")
    def send_chat_action(self, chat_id="", action=""):
        self._chat(chat_id)
        if action != "typing":
            raise Unknown(400, "Bad Request: wrong parameter action in request")
        return True

    @method(
        "sendMessage",
        "chat_id text entities link_preview_options disable_notification protect_content "
        "reply_parameters reply_markup",
    )
    def send_message(self, chat_id="", reply_parameters=None, protect_content=False, **given):
        chat, reply_to = self._chat(chat_id), None
        if reply_parameters:
            reply_to = chat.messages.get(reply_parameters["message_id"])
            if not (reply_to or reply_parameters.get("allow_sending_without_reply")):
                raise bad_request("message to be replied not found")
        content = _content(given) | ({"has_protected_content": True} if protect_content else {})
        message = self.post(chat, self.user, content, reply_to)
        if "force_reply" in given.get("reply_markup", {}):
            chat.asking.add(message["message_id"])
        return message

    @method("editMessageText", "chat_id message_id text entities link_preview_options reply_markup")
    def edit_message_text(self, chat_id="", message_id=0, **given):
        """What is left out is taken away, buttons included."""
        replaced = "entities", "link_preview_options", "reply_markup"
        return self._edit(chat_id, message_id, replaced, _content(given), given)

    @method("editMessageReplyMarkup", "chat_id message_id reply_markup")
    def edit_message_reply_markup(self, chat_id="", message_id=0, **given):
        buttons = keyboard(given.get("reply_markup"))
        return self._edit(chat_id, message_id, ["reply_markup"], buttons, given)

    def _edit(self, chat_id, message_id, replaced, content, given):
        chat = self._chat(chat_id)
        if "force_reply" in given.get("reply_markup", {}):
            raise bad_request("inline keyboard expected")
        if not (old := chat.messages.get(message_id)):
            raise bad_request("message to edit not found")
        if old["from"] != self.user or message_id in chat.asking:
            raise bad_request("message can't be edited")
        new = _without(old, *replaced) | content
        if new == old:
            raise bad_request(NOT_MODIFIED)
        chat.messages[message_id] = new | {"edit_date": int(time.time())}
        return chat.messages[message_id]

    @method("deleteMessage", "chat_id message_id")
    def delete_message(self, chat_id="", message_id=0):
        if not self._chat(chat_id).messages.pop(message_id, None):
            raise bad_request("message to delete not found")
        return True

    @method("answerCallbackQuery", "callback_query_id text show_alert cache_time")
    def answer_callback_query(self, callback_query_id="", text="", show_alert=False, **_):
        press = self.presses.get(callback_query_id)
        if not press or press.expired or press.answer:
            raise bad_request(
                "query is too old and response timeout expired or query ID is invalid"
            )
        if units(text) > MAX_ANSWER:
            raise bad_request("MESSAGE_TOO_LONG")
        press.answer = {"text": text, "show_alert": show_alert}
        return True

    def _chat(self, chat_id):
        if not chat_id:
            raise bad_request("chat_id is empty")
        chat = self.chats.get(chat_id)
        if not (chat and chat.opened):
            raise bad_request("chat not found")
        if chat.blocked:
            raise Refusal(403, "Forbidden: bot was blocked by the user")
        return chat


def _content(given):
    content = formatted(given.get("text", ""), given.get("entities", []))
    if "link_preview_options" in given:
        content["link_preview_options"] = given["link_preview_options"]
    return content | keyboard(given.get("reply_markup"))


def _without(message, *keys):
    return {key: value for key, value in message.items() if key not in keys}


def _parsed(key, value):
    """A query or a form gives every value as text, and objects as JSON."""
    if key in STRINGS:
        return str(value)
    if not isinstance(value, str):
        return value
    try:
        if key in INTEGERS:
            return int(value)
        return value.lower() == "true" if value.lower() in ("true", "false") else json.loads(value)
    except ValueError:
        raise bad_request(f"can't parse {key}") from None
