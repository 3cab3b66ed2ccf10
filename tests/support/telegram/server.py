"""The stand-in's HTTP server, and the trouble that a test can order."""

import itertools
import json
import re
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

from tests.support.telegram.bot import RIVAL_POLLER, Bot, Chat
from tests.support.telegram.people import Person
from tests.support.telegram.refusal import Refusal, Unknown

DESCRIPTIONS = {401: "Unauthorized", 409: RIVAL_POLLER, 500: "Internal Server Error"}


@dataclass
class Call:
    method: str
    parameters: dict  # as they were sent
    status: int | None = None  # None until it is answered, and if it never is


@dataclass
class Trouble:
    kind: str
    method: str | None
    times: float
    refusal: Refusal | None = None
    ended: threading.Event = field(default_factory=threading.Event)

    def end(self):
        """Later calls work, and those that hang go on."""
        self.times = 0
        self.ended.set()


class TelegramServer:
    """Methods are at `{url}/bot{token}/{method}`. In an order, no `method` means every one."""

    def __init__(self):
        self.bots = {}  # by token
        self.calls = []
        self.mistakes = []  # calls that the stand-in does not know, and its own crashes
        self._troubles, self._ids = [], itertools.count(5_000_000_001)  # ids outgrow 32 bits
        self.new_bot()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.telegram = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()

    def new_bot(self):
        """It becomes `bot`, with `token`, and later people talk to it. Earlier bots stay."""
        number = next(self._ids)
        user = {"id": number, "is_bot": True, "first_name": "Bot", "username": f"n{number}_bot"}
        self.token = f"{number}:stand-in-token-of-no-real-bot-00000"
        self.bot = self.bots[self.token] = Bot(user)

    def person(self, name="Pat", username=None, id=None):
        """Someone in their private chat with the bot, whose id is their own."""
        about = {"id": id or next(self._ids), "first_name": name}
        about |= {"username": username} if username else {}
        return self._in_chat(about | {"is_bot": False}, Chat(about | {"type": "private"}))

    def group(self, *people, title="Family"):
        """The same people, each in one new group that the bot is in."""
        about = {"id": -1_000_000_000_000 - next(self._ids), "type": "supergroup", "title": title}
        chat = Chat(about, opened=True)
        return [self._in_chat(person.user, chat) for person in people]

    def _in_chat(self, user, chat):
        self.bot.chats[str(chat.about["id"])] = chat
        return Person(self.bot, user, chat)

    def called(self, method):
        return [call for call in self.calls if call.method == method]

    def deliver_again(self, last=1):
        """The latest updates come once more with their ids, even if they were confirmed."""
        with self.bot.changed:
            self.bot.again += self.bot.history[-last:]
            self.bot.changed.notify_all()

    def throttle(self, method=None, times=1, retry_after=1):
        words = f"Too Many Requests: retry after {retry_after}"
        return self._order("refuse", method, times, Refusal(429, words, retry_after=retry_after))

    def fail(self, method=None, times=1, status=502):
        """401, 409 and 500 are the API's own, in JSON. Any other is a page from its proxy."""
        kind = "refuse" if status in DESCRIPTIONS else "page"
        return self._order(kind, method, times, Refusal(status, DESCRIPTIONS.get(status)))

    def hang(self, method=None, times=1):
        """The call waits for `end()`, and then takes effect even if its caller has gone."""
        return self._order("hang", method, times)

    def lose_reply(self, method=None, times=1):
        """The call takes effect, and the connection closes without an answer."""
        return self._order("lose", method, times)

    def _order(self, *details):
        self._troubles.append(trouble := Trouble(*details))
        return trouble

    def close(self):
        for trouble in self._troubles:
            trouble.end()
        for bot in self.bots.values():
            with bot.changed:
                bot.closed = True
                bot.changed.notify_all()
        self._http.shutdown()
        self._http.server_close()

    def serve(self, token, call):
        """The answer's body, if there is to be one. It sets the status of `call`."""
        self.calls.append(call)
        trouble = self._trouble_for(call)
        kind = trouble and trouble.kind
        if kind == "page":
            call.status = trouble.refusal.status
            return f"<html><body><h1>{call.status}</h1></body></html>"
        if kind == "hang":
            trouble.ended.wait()
        try:
            if not (bot := self.bots.get(token)):
                raise Refusal(401, "Unauthorized")
            if kind == "refuse":
                raise trouble.refusal
            with bot.changed:
                result = bot.call(call.method, call.parameters)
                status, body = 200, json.dumps({"ok": True, "result": result})
        except Refusal as refusal:
            if isinstance(refusal, Unknown):
                self.mistakes.append((call, refusal.body["description"]))
            status, body = refusal.status, json.dumps(refusal.body)
        if kind == "lose":
            return None
        call.status = status
        return body

    def _trouble_for(self, call):
        with self.bot.changed:
            for trouble in self._troubles:
                if trouble.times > 0 and trouble.method in (None, call.method):
                    trouble.times -= 1
                    return trouble
        return None


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        telegram, url = self.server.telegram, urlsplit(self.path)
        if not (path := re.fullmatch(r"/bot(\d+:[^/]+)/(\w+)", unquote(url.path))):
            return self._answer(404, json.dumps(Refusal(404, "Not Found").body))
        try:
            call = Call(path[2], dict(parse_qsl(url.query)) | self._parameters())
            body = telegram.serve(path[1], call)
        except Exception as crash:
            telegram.mistakes.append(crash)
            raise
        return body and self._answer(call.status, body)

    def do_GET(self):
        self.do_POST()

    def _parameters(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        kind = self.headers.get_content_type()
        if body and kind == "application/json":
            return json.loads(body)
        assert not body or kind == "application/x-www-form-urlencoded", kind
        return dict(parse_qsl(body))

    def _answer(self, status, body):
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("Content-Type", "text/html" if body[0] == "<" else "application/json")
            self.send_header("Content-Length", str(len(body.encode())))
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *arguments):
        pass
