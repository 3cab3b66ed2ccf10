"""A stand-in for a hosted provider: Radicale, behind a front that schedules (RFC 6638)."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import icalendar

_PER_HOP = {"host", "connection", "content-length", "content-encoding", "transfer-encoding"}


class SchedulingServer:
    """`mailed` has an address for each mail that the provider would send for an organizer."""

    def __init__(self, user):
        self.mailed = []
        self.behind = user.url.rstrip("/")
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.front = self
        self.url = user.url_with_login.replace(str(user.server.port), str(self._server.server_port))
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _scheduled(content):
    """The content as such a server stores it, and the attendees that it mails."""
    calendar, mailed = icalendar.Calendar.from_ical(content), set()
    for entry in calendar.events:
        for attendee in entry.attendees if "ORGANIZER" in entry else ():
            if attendee.params.get("SCHEDULE-AGENT", "SERVER") == "SERVER":
                attendee.params["SCHEDULE-STATUS"] = "1.1"
                mailed.add(attendee.email)
    return calendar.to_ical(), mailed


class _Handler(BaseHTTPRequestHandler):
    def forward(self):
        front, mailed = self.server.front, set()
        url, body = (
            front.behind + self.path,
            self.rfile.read(int(self.headers["Content-Length"] or 0)),
        )
        headers = {k: v for k, v in self.headers.items() if k.lower() not in _PER_HOP}
        with httpx.Client(trust_env=False, verify=False, timeout=60) as http:
            if self.command in ("PUT", "DELETE"):
                old = http.get(url, headers={"Authorization": self.headers["Authorization"]})
                mailed = _scheduled(old.content)[1] if old.is_success else set()
            if self.command == "PUT":
                body, invited = _scheduled(body)
                mailed |= invited
            answer = http.request(self.command, url, content=body, headers=headers)
        front.mailed += sorted(mailed) if answer.is_success else []
        self.send_response(answer.status_code)
        for name, value in answer.headers.items():
            if name not in _PER_HOP and (self.command, name) != ("PUT", "etag"):
                self.send_header(
                    name, f"{value}, calendar-auto-schedule" if name == "dav" else value
                )
        self.send_header("Content-Length", str(len(answer.content)))
        self.end_headers()
        self.wfile.write(answer.content)

    do_GET = do_PUT = do_DELETE = do_OPTIONS = do_PROPFIND = do_REPORT = forward  # noqa: N815

    def log_message(self, *args):
        pass
