"""Calling any route as any person, and keeping all that they were shown."""

import re
import secrets
from dataclasses import dataclass

from tests.support.visitor import Visitor

# What the searches are given. Every marked word begins so.
QUERY = {"q": "qq", "once": "", "start": "2027-01-11"}
_A2A = {"jsonrpc": "2.0", "id": 1, "method": "ListTasks", "params": {"includeArtifacts": True}}
_PLACE = re.compile(r"(\w+)/<[^/]+>")


@dataclass(frozen=True)
class Route:
    endpoint: str
    method: str
    rule: str

    @property
    def takes_bearer(self):
        return self.rule.startswith(("/api/", "/metrics"))

    @property
    def about(self):
        """The word before its first id, such as "actions"."""
        if self.endpoint in ("selections.decide", "api.approve_actions"):
            return "actions"
        return next(iter(_PLACE.findall(self.rule)), None)

    def path(self, ids):
        return _PLACE.sub(lambda found: f"{found[1]}/{ids[found[1]]}", self.rule)

    def body(self, action_id, revision):
        """For the routes that decide, one that gets past the checks of its shape."""
        seen = {"revision": revision}
        if not self.takes_bearer:
            return seen | {"type": "approve", "outcome": "done", "seen": f"{action_id}:{revision}"}
        return {
            "a2a.call": _A2A,
            "api.approve_actions": {"actions": [{"id": action_id, **seen}]},
            "api.decide_action": {"type": "approve", **seen},
            "api.settle_action": {"outcome": "done", **seen},
        }.get(self.endpoint, seen)


def routes_of(app):
    return [
        Route(rule.endpoint, method, rule.rule)
        for rule in app.url_map.iter_rules()
        for method in sorted(rule.methods - {"OPTIONS"})
    ]


class Walker(Visitor):
    """It tries to sign in with the secret, and sends that as its bearer too."""

    def __init__(self, app, secret=None):
        super().__init__(app)
        self.headers = {"A2A-Version": "1.0"}
        self.shown = []  # each answer's address, and all that it held
        page = self.get("/sign-in")
        if secret:
            self.headers["Authorization"] = f"Bearer {secret}"
            page = self.form(page, "Sign in").send(token=secret)
        self.csrf_token = re.search(r'name="csrf_token" value="(.+?)"', page.text)[1]

    def call(self, route, ids, revision=1, **query):
        path, sent = route.path(ids), {"query_string": QUERY | query}
        if route.method not in ("GET", "HEAD"):
            body = route.body(ids["actions"], revision)
            form = {"csrf_token": self.csrf_token, "form_key": secrets.token_hex(), **body}
            sent = {"json": body} if route.takes_bearer else {"data": form}
        return self.open(path, method=route.method, **sent)

    def open(self, path, **options):
        with self.client.open(path, headers=self.headers, follow_redirects=True, **options) as got:
            held = f"{got.headers}{got.get_data().decode(errors='replace')}"
        self.shown.append((path, held))
        assert got.status_code != 500, path
        if not path.startswith(("/static/", "/.well-known/")):
            for each in (*got.history, got):
                assert "no-store" in each.headers["Cache-Control"], path
        return got


def is_turned_away(response):
    """As one who has not shown who they are."""
    return response.status_code == 401 or response.request.path == "/sign-in"


def dump(rig):
    """All that is stored, but for the notes that keep a form from being carried out twice."""
    with rig.ledger.read() as tx:
        lines = tx.connection.connection.iterdump()
        return [each for each in lines if not re.match(r'INSERT INTO "(submissions|sqlite_)', each)]
