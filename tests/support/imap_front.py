"""Stands before Dovecot, to count commands and to behave as hosted providers do."""

import re
import socket
import threading
from contextlib import contextmanager, suppress
from socketserver import StreamRequestHandler, ThreadingTCPServer

_LITERAL = re.compile(rb"\{(\d+)(\+?)\}\r\n$")
_COMMAND = re.compile(rb"(\S+) ((?:UID )?[A-Z]+)", re.IGNORECASE)
_CAPABILITIES = re.compile(rb"(?:^\* |\[)CAPABILITY ([^\]\r]*)")
_IGNORED_BY_QQ = re.compile(rb'\b(?:FROM|SUBJECT) (?:\{(\d+)\+\}\r\n|"(?:\\.|[^"\\])*"|[^ )\r]+)')
_NEEDS = {"UID MOVE": "MOVE", "UID EXPUNGE": "UIDPLUS", "UID SORT": "SORT", "IDLE": "IDLE"}


class ImapFront:
    """Connect to `port`. The capabilities in `hide` are neither announced nor accepted.

    A quirk takes a `Connection` and a command without its tag. It gives the command to pass on, or
    as text the answer to give in the server's place. `quirks` may be changed at any time.
    """

    def __init__(self, upstream, *quirks, hide=(), announce=()):
        self.upstream, self.quirks = upstream, list(quirks)
        self.hide, self.announce = set(hide), list(announce)
        self.greeting = None  # such as "* BYE Too busy", after which it hangs up
        self.commands = []  # each one's name, such as "UID FETCH"
        self.lines = []  # how each began, without its tag
        self.received = 0  # bytes from the server
        self.connections = []  # those that are open
        self._server = _Server(("127.0.0.1", 0), Connection)
        self._server.front = self
        self.port = self._server.server_address[1]
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @contextmanager
    def counting(self):
        """Gives a list, which after the block holds the names of the commands sent during it."""
        seen, before = [], len(self.commands)
        yield seen
        seen += self.commands[before:]

    @property
    def idling(self):
        """How many connections are in IDLE now."""
        return sum(each.idling for each in list(self.connections))

    def hang_up(self):
        for each in list(self.connections):
            each.hang_up()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        self.hang_up()


def refusing(pattern, answer):
    """The quirk of giving that answer to the commands that match."""
    found = re.compile(pattern.encode(), re.IGNORECASE | re.DOTALL).match
    return lambda connection, command: answer if found(command) else command


gmail_crowded = refusing(
    "LOGIN|AUTHENTICATE", "NO [ALERT] Too many simultaneous connections. (Failure)"
)
yahoo = refusing(
    r'(UID )?SEARCH .*HEADER "?References',
    "BAD [CLIENTBUG] UID SEARCH Command arguments invalid",
)


def limit_of(connections):
    """The quirk of a server that lets only so many sign in at once."""

    def quirk(connection, command):
        full = len(connection.front.connections) > connections
        return gmail_crowded(connection, command) if full else command

    return quirk


def netease(connection, command):
    """163.com and 126.com open no folder for a program that has not said who it is."""
    if re.match(rb"SELECT|EXAMINE", command) and "ID" not in connection.commands:
        return "NO SELECT Unsafe Login. Please contact kefu@188.com for help"
    return command


def qq(connection, command):
    """Every message matches FROM and SUBJECT."""
    if re.match(rb"(UID )?SEARCH", command):
        while found := _IGNORED_BY_QQ.search(command):
            command = (
                command[: found.start()] + b"ALL" + command[found.end() + int(found[1] or 0) :]
            )
    return command


class _Server(ThreadingTCPServer):
    daemon_threads = True
    request_queue_size = 64


class Connection(StreamRequestHandler):
    disable_nagle_algorithm = True

    def handle(self):
        self.front, self.commands, self.idling = self.server.front, [], False
        self._writing = threading.Lock()
        with suppress(OSError):
            if self.front.greeting:
                self._say(f"{self.front.greeting}\r\n".encode())
                return
            with socket.create_connection(("127.0.0.1", self.front.upstream)) as self._upstream:
                self._upstream.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self.front.connections.append(self)
                threading.Thread(target=self._pass_answers, daemon=True).start()
                try:
                    while command := self._read_command():
                        self._pass_command(command)
                finally:
                    self.front.connections.remove(self)
                    self.hang_up()

    def hang_up(self):
        for end in (self.connection, self._upstream):
            with suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def _read_command(self):
        """With its literals, which are passed on in the form that waits for no go-ahead."""
        command, line = b"", self.rfile.readline()
        while literal := _LITERAL.search(line):
            if not literal[2]:
                self._say(b"+ OK\r\n")
            command += line[: literal.start()] + b"{%s+}\r\n" % literal[1]
            command += self.rfile.read(int(literal[1]))
            line = self.rfile.readline()
        return command + line

    def _pass_command(self, whole):
        self.idling = False
        if not (found := _COMMAND.match(whole)):  # DONE, or a step of AUTHENTICATE
            self._upstream.sendall(whole)
            return
        tag, name, command = found[1], found[2].decode().upper(), whole[found.start(2) :]
        self.commands.append(name)
        self.front.commands.append(name)
        self.front.lines.append(command[:2000].decode(errors="replace").rstrip())
        if _NEEDS.get(name) in self.front.hide:
            command = "BAD Unknown command"
        for quirk in list(self.front.quirks):
            if isinstance(command, bytes):
                command = quirk(self, command)
        if isinstance(command, str):
            self._say(b"%s %s\r\n" % (tag, command.encode()))
        else:
            self._upstream.sendall(b"%s %s" % (tag, command))

    def _pass_answers(self):
        with suppress(OSError, ValueError), self._upstream.makefile("rb") as answers:
            while line := answers.readline():
                if literal := _LITERAL.search(line):
                    line += answers.read(int(literal[1]))
                elif found := _CAPABILITIES.search(line):
                    kept = [it for it in found[1].decode().split() if it not in self.front.hide]
                    offered = " ".join(kept + self.front.announce).encode()
                    line = line[: found.start(1)] + offered + line[found.end(1) :]
                elif line.startswith(b"+") and self.commands[-1:] == ["IDLE"]:
                    self.idling = True
                self.front.received += len(line)
                self._say(line)
        self.hang_up()

    def _say(self, content):
        with self._writing:
            self.connection.sendall(content)
