"""Telegram, through python-telegram-bot. The token is in every URL, and never leaves here."""

import asyncio
import hashlib
import logging
import ssl
import threading
import warnings
from collections.abc import Awaitable, Callable, Iterator, Mapping
from concurrent.futures import Future
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

from assistant.features.chat.messenger import (
    Declined,
    Identity,
    Message,
    Outage,
    Pressed,
    Said,
    Sender,
    Update,
)

if TYPE_CHECKING:
    from telegram import Bot, InlineKeyboardMarkup

T = TypeVar("T")

MAX_UNITS = 4096
MAX_ENTITIES = 100  # further ones are dropped, and the words in them could then be tapped
MAX_ACKNOWLEDGEMENT_UNITS = 200
DEADLINE_SECONDS = 15

_ENTITIES = {"strong": "bold", "quoted": "code", "block": "pre"}
_WANTED = ["message", "edited_message", "callback_query"]
_WEBHOOK = (
    "This bot has a webhook, so another program gets its messages. Make a bot for Countersign "
    "alone, or delete the webhook."
)


class Telegram:
    name = "telegram"
    title = "Telegram"

    def __init__(self, token: str, url: str) -> None:
        self._token, self._url = token, url.rstrip("/")

    @property
    def key(self) -> str:
        return hashlib.sha256(f"{self._url} {self._token}".encode()).hexdigest()[:16]

    def identify(self) -> Identity:
        name = self._call(lambda bot: bot.get_me()).username
        if self._call(lambda bot: bot.get_webhook_info()).url:
            raise Outage(_WEBHOOK, mendable=True)
        return Identity(f"@{name}", f"https://t.me/{name}?start=")

    def receive(self, handled: Update | None, wait_seconds: int) -> list[Update]:
        # No offset is kept: after a quiet week the ids begin anew, and an old one would skip them.
        offset = {"offset": int(handled.id) + 1} if handled else {}
        asked = {"timeout": wait_seconds, "allowed_updates": _WANTED, **offset}
        # The library's `get_updates` fails as a whole on one message of a newer form than it
        # knows. Anyone can send such a message, and it would come again for a day.
        warnings.filterwarnings("ignore", "Please use 'Bot.getUpdates'")
        found = self._call(lambda bot: bot.do_api_request("getUpdates", asked), wait_seconds)
        return [_update(each) for each in found]

    def fits(self, message: Message) -> bool:
        length = sum(_units(span.text) for span in message.spans)
        return length <= MAX_UNITS and len(list(_entities(message))) <= MAX_ENTITIES

    def send(self, chat: str, message: Message, *, quiet: bool = False) -> str:
        from telegram import ForceReply

        markup = ForceReply() if message.wants_reply else _keyboard(message)
        content = _content(message, reply_markup=markup, disable_notification=quiet)
        return str(self._call(lambda bot: bot.send_message(chat, **content)).message_id)

    def edit(self, chat: str, message_id: str, message: Message) -> None:
        content = _content(message, chat_id=chat, message_id=int(message_id))
        try:
            self._call(
                lambda bot: bot.edit_message_text(**content, reply_markup=_keyboard(message))
            )
        except Declined as declined:
            if "not modified" not in str(declined):
                raise

    def acknowledge(self, press: Pressed, text: str, *, alert: bool) -> None:
        while _units(text) > MAX_ACKNOWLEDGEMENT_UNITS:
            text = text[: min(len(text), MAX_ACKNOWLEDGEMENT_UNITS) - 2] + "…"
        self._call(lambda bot: bot.answer_callback_query(press.receipt, text, show_alert=alert))

    def show_activity(self, chat: str) -> None:
        self._call(lambda bot: bot.send_chat_action(chat, "typing"))

    def offer_commands(self, commands: Mapping[str, str]) -> None:
        self._call(lambda bot: bot.set_my_commands(list(commands.items())))

    def _call(self, method: "Callable[[Bot], Awaitable[T]]", wait_seconds: int = 0) -> T:
        """Each call has a connection and a loop of its own, so none waits for another."""
        from telegram import Bot
        from telegram.request import HTTPXRequest

        # These would log the URL, or what people have written.
        logging.getLogger("telegram").setLevel(logging.CRITICAL + 1)
        logging.getLogger("httpx").setLevel(logging.WARNING)
        # The library warns that `retry_after` will become a timedelta. Both forms are read.
        warnings.filterwarnings("ignore", ".*attribute `retry_after`")

        async def call() -> T:
            options = {"verify": self._trusted, "timeout": None}
            async with asyncio.timeout(DEADLINE_SECONDS + wait_seconds):
                async with HTTPXRequest(httpx_kwargs=options) as request:
                    url = f"{self._url}/bot"
                    return await method(
                        Bot(self._token, url, request=request, get_updates_request=request)
                    )

        def run() -> None:
            try:
                answer.set_result(asyncio.run(call()))
            except Exception as error:  # an answer that is not the Bot API's can raise anything
                answer.set_exception(self._explained(error))

        # On a thread of its own, since the caller's may have a loop already.
        answer: Future[T] = Future()
        threading.Thread(target=run, name="telegram", daemon=True).start()
        return answer.result()

    @cached_property
    def _trusted(self) -> ssl.SSLContext:
        import httpx

        return httpx.create_ssl_context()

    def _explained(self, error: Exception) -> Outage | Declined:
        from telegram import error as errors

        said = str(error).replace(self._token, "…")[:200].lower()
        match error:
            case errors.RetryAfter():
                wait: int | timedelta = error.retry_after
                seconds = wait.total_seconds() if isinstance(wait, timedelta) else wait
                return Outage("Telegram asks for a pause. Try again soon.", wait_seconds=seconds)
            case errors.InvalidToken():
                cause = "Telegram does not know the bot's token. Enter the one from @BotFather."
            case errors.Conflict() if "webhook" in said:
                cause = _WEBHOOK
            case errors.Conflict():
                cause = "Another program listens to this bot. Stop it, or make a bot for each."
            case _ if isinstance(error, errors.Forbidden) or "chat not found" in said:
                cause = "The bot is blocked, or its chat is gone. Open it in Telegram and start it."
            case errors.BadRequest():
                return Declined(f"Telegram refused this: {said}.")
            case _:
                return Outage(
                    "Telegram cannot be reached, or gave no proper answer. Check the network, "
                    "and telegram_api_url if you have set it."
                )
        return Outage(cause, mendable=True)


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _entities(message: Message) -> Iterator[tuple[str, int, int]]:
    offset = 0
    for span in message.spans:
        if span.style in _ENTITIES and span.text:
            yield _ENTITIES[span.style], offset, _units(span.text)
        offset += _units(span.text)


def _content(message: Message, **more: object) -> dict[str, Any]:
    """There is no parse mode, so no character of the text means anything to Telegram."""
    from telegram import LinkPreviewOptions, MessageEntity

    return {
        "text": "".join(span.text for span in message.spans),
        "entities": [MessageEntity(*each) for each in _entities(message)],
        "link_preview_options": LinkPreviewOptions(is_disabled=True),
        **more,
    }


def _keyboard(message: Message) -> "InlineKeyboardMarkup | None":
    from telegram import InlineKeyboardButton, InlineKeyboardMarkup

    rows = [
        [InlineKeyboardButton(button.label, callback_data=button.data) for button in row]
        for row in message.buttons
    ]
    return InlineKeyboardMarkup(rows) if rows else None


def _update(given: Mapping[str, Any]) -> Update:
    number = str(given["update_id"])
    if press := given.get("callback_query"):
        message = press.get("message", {})
        sender, message_id = _sender(message, press["from"]), str(message.get("message_id"))
        return Pressed(number, sender, message_id, press.get("data", ""), press["id"])
    message = given.get("message") or given.get("edited_message") or {}
    if "from" not in message or "pinned_message" in message:
        return Update(number)
    sender, text = _sender(message, message["from"]), message.get("text", "")
    reply_to = str(it["message_id"]) if (it := message.get("reply_to_message")) else None
    if "edited_message" in given:
        return Said(number, sender, text, "edited", reply_to)
    if "forward_origin" in message or "via_bot" in message:
        return Said(number, sender, text, "forwarded", reply_to)
    return Said(number, sender, text, "typed" if text else "other", reply_to)


def _sender(message: Mapping[str, Any], user: Mapping[str, Any]) -> Sender:
    chat, handle = message.get("chat", {}), user.get("username")
    names = (user.get("first_name"), user.get("last_name"), handle and f"(@{handle})")
    private = chat.get("type") == "private"
    return Sender(str(chat.get("id")), str(user["id"]), " ".join(filter(None, names)), private)
