"""One walk of every route, as everyone. A new route goes into tests/support/route_table.py."""

from urllib.parse import urlsplit

import pytest

from assistant.access.delegates import Grant
from assistant.features.preferences import service as preferences
from assistant.features.routines import service as routines
from assistant.ledger import progress
from assistant.service.delegates import managing
from assistant.service.reading import change_feed
from tests.support import model_server, route_table
from tests.support.inbox import received
from tests.support.marked_world import (  # noqa: F401
    ACCOUNTS,
    MAIN,
    OWNERS,
    PRIVATE,
    WORK,
    dovecot,
    host,
    leaks,
    radicale,
    word,
    world,
)
from tests.support.model_server import call
from tests.support.rig import OWNER, TOKEN
from tests.support.rules_and_tokens import add_rule, add_token
from tests.support.scripts import TO_CALENDAR, TO_EMAIL
from tests.support.showcase import app_of
from tests.support.visitor import parsed
from tests.support.walking import Walker, dump, is_turned_away, routes_of

pytestmark = pytest.mark.slow

READS = ("GET", "HEAD")
STALE = 99
NOTHING = Grant((), "nowhere")
# These need an account in the saved settings, a sign-in at a provider, and a mail with a picture.
NOTHING_TO_SHOW = {"accounts.confirm", "settings.consent", "originals.picture"}
LOOKUPS = {
    "calendar": (TO_CALENDAR, "calendar", call("list_events", start="2027-01-12", end="3 days")),
    "mail": (TO_EMAIL, "email", call("search_email")),
}


def test_every_route_gives_everyone_what_is_theirs_and_no_more(world, monkeypatch):
    monkeypatch.setitem(model_server.AGENTS, "manage_email", "supervisor")
    monkeypatch.setattr(change_feed, "POLL_SECONDS", 0)
    app = app_of(world.rig)
    found = {route.endpoint for route in routes_of(app)}
    assert found == route_table.KNOWN, "Say in route_table.py who may use each route."
    walk = Walk(world, app)

    walk.as_outsiders()
    walk.as_tokens()
    walk.as_the_owner_reading()
    walk.as_delegate(world.delegate("Cal", "calendar"))
    walk.as_delegate(world.delegate("Mel", "mail"))
    walk.as_delegate(world.delegate("Wes", "calendar", "mail", account=WORK))
    walk.as_the_owner_writing()


def leaks_to(walker, grant):
    return {(path, mark) for path, held in walker.shown for mark in leaks(grant, held)}


class Walk:
    def __init__(self, marked, app):
        self.world, self.rig, self.app = marked, marked.rig, app
        self.routes = [it for it in routes_of(app) if it.endpoint not in route_table.PUBLIC]
        self.cards = marked.make_cards()
        [self.owners_alone] = marked.propose(("remember", {"text": OWNERS}))
        self.ids = self._owners_things()
        self.owner = Walker(app, TOKEN)

    def _owners_things(self):
        """By the word that stands before an id in a route."""
        marked, service = self.world, self.world.service
        pictured = received(html='<img src="cid:1@x">', Subject=f"Picture {word(MAIN, 'mail')}")
        pictured.get_body().add_related(b"\x89PNG\r\n\x1a\n", "image", "png", cid="<1@x>")
        marked.hosted[MAIN].mail.put(pictured.as_bytes())
        card = self.cards[MAIN, "calendar new"]
        add_rule(self.rig, "block", f"Not {OWNERS}", addresses=f"{OWNERS}.example")
        marked.delegate(f"Di {OWNERS}", "mail")
        return {
            **{"threads": card.thread_id, "requests": card.request_id, "actions": card.id},
            **dict.fromkeys(["mail", "messages", "triage"], marked.mail(MAIN, "Picture")),
            "originals": marked.mail(MAIN, "Budget"),
            "agenda": marked.event(MAIN, "Therapy").id,
            "files": marked.upload().id,
            "routines": routines.add(service, OWNERS, cron="0 7 * * *").id,
            "preferences": preferences.add(service, f"Sign as {OWNERS}", OWNER).seq,
            **{"pictures": 0, "bulletins": "1-1", "connect": "mail", "new": "mail"},
            **dict.fromkeys(["disconnect", "parts"], "mailbox"),
        }

    def as_outsiders(self):
        """A stranger, and delegates who were signed in when their grants ended."""
        ended = {}
        for name, until in (("Rev", ""), ("Old", "2027-01-06")):
            new = managing.NewDelegate(name, ["calendar", "mail"], until=until)
            ended[name] = Walker(self.app, managing.add(self.world.service, new, OWNER)[1])
            assert ended[name].signed_in
        managing.revoke(self.world.service, "Rev", OWNER)
        self.rig.clock.pass_(hours=14)  # to midnight in Berlin, where UTC has an hour to go
        before = dump(self.rig)
        for walker in (Walker(self.app), *ended.values()):
            for route in self.routes:
                assert is_turned_away(walker.call(route, self.ids)), route
            for route in routes_of(self.app):
                if route.endpoint in route_table.PUBLIC and route.method in READS:
                    assert walker.call(route, {"static": "style.css"}).status_code in (200, 503)
            assert not leaks_to(walker, NOTHING)
        assert dump(self.rig) == before

    def as_tokens(self):
        for scope, expected in route_table.TOKENS.items():
            walker = Walker(self.app, add_token(self.rig, f"may-{scope}", [scope])[1])
            before, opened = dump(self.rig), set()
            for route in self.routes:
                answer = walker.call(route, self.ids)
                if not route.takes_bearer:
                    assert is_turned_away(answer), route
                elif answer.status_code != 403:
                    opened.add(route.endpoint)
            assert opened == expected
            assert scope == "read" or not leaks_to(walker, NOTHING)
            assert dump(self.rig) == before

    def as_the_owner_reading(self):
        """No GET changes anything, nor a form without its token. And each word is there to see."""
        owner, code = self.owner, self.rig.app.access.new_code()
        before = dump(self.rig)
        fields = {"type": "approve", "text": "Hello", "code": code, "name": f"Di {OWNERS}"}
        for route in self.routes:
            if route.method == "GET" and route.endpoint not in NOTHING_TO_SHOW:
                assert owner.call(route, self.ids, **fields).status_code == 200, route
            elif route.method == "POST" and not route.takes_bearer:
                forged = owner.open(route.path(self.ids), method="POST", data=fields)
                assert forged.status_code == 400, route
        assert dump(self.rig) == before
        every = {word(it, area) for it in ACCOUNTS for area in ("", "mail", "calendar")}
        assert {mark for _, mark in leaks_to(owner, NOTHING)} >= every | {PRIVATE, OWNERS}
        assert PRIVATE in str(owner.open(f"/api/v1/actions/{self.ids['actions']}").json["warnings"])
        for area in LOOKUPS:
            assert PRIVATE in self._answer(owner, area)

    def as_delegate(self, delegate):
        walker, grant = Walker(self.app, self.world.tokens[delegate.name]), delegate.grant
        covered = [self.cards[key] for key in sorted(self.world.covered(grant))]
        hidden = [card for card in self.cards.values() if card not in covered]
        before = dump(self.rig)
        for route in self.routes:
            if route.method == "HEAD":
                continue  # it has the endpoint of GET, and so its guard and its view
            if route.endpoint not in route_table.DELEGATES:
                assert walker.call(route, self.ids).status_code == 403, route
            elif route.about == "actions":
                self._try_cards(walker, route, covered, hidden)
            elif route.about:
                self._try_the_owners(walker, route)
            else:
                expected = (200,) if route.method == "GET" else (400, 422)
                assert walker.call(route, self.ids).status_code in expected, route
        assert dump(self.rig) == before

        queue = walker.open("/api/v1/queue").json["items"]
        assert {each["id"] for each in queue} == {card.id for card in covered}
        assert f'"waiting": {len(covered)},' in walker.open("/live?once").text
        for area in grant.areas:
            assert word(grant.account or MAIN, area) in self._answer(walker, area)
        if "calendar" in grant.areas:
            self._move_onto_a_private_event(walker, grant.account or MAIN)
        self._decide_and_take_back(walker, grant)
        self._search(walker)
        self._watch_the_owner_at_work(walker)
        self._follow_every_link(walker)
        assert not leaks_to(walker, grant)

    def _try_cards(self, walker, route, covered, hidden):
        """Each card is read, and some are pressed. A covered one gets a stale revision."""
        every = route.method == "GET" and route.takes_bearer
        for card in hidden if every else hidden[::14]:
            assert walker.call(route, self.ids | {"actions": card.id}).status_code == 404, route
        for card in covered if every else covered[-1:]:
            status = walker.call(route, self.ids | {"actions": card.id}, STALE).status_code
            assert status in (200, 400, 409) or route.endpoint == "day.picture", route

    def _try_the_owners(self, walker, route):
        """The mail with the picture is within a mail grant, but no card needs it."""
        mail, secret = self.ids["mail"], self.world.mail(WORK, "Secret")
        picture = self.world.service.accounts.mailbox.read(mail).pictures[0]
        others = {"originals": [mail, secret], "files": [self.ids["files"], picture.id]}
        if "reverse" in route.endpoint:  # a plan with a covered card exists for that
            others["requests"] = [self.owners_alone.request_id]
        for each in others.get(route.about, [self.ids[route.about]]):
            assert walker.call(route, self.ids | {route.about: each}).status_code == 404, route

    def _answer(self, walker, area):
        """From a model that repeats all that its lookup has told it."""
        model, (handover, agent, lookup) = self.world.model, LOOKUPS[area]
        model.script(
            supervisor=[handover, lambda: model.last("supervisor")],
            **{agent: [lookup, lambda: model.last(agent)]},
        )
        asked = walker.open("/api/v1/requests", method="POST", json={"text": "What is there?"})
        self.rig.work()
        return walker.open(asked.location).json["answer"]

    def _move_onto_a_private_event(self, walker, account):
        card = self.cards[account, "calendar change"]
        args = {"start_time": "2027-01-12 14:00", "end_time": "2027-01-12 15:00"}
        edit = {"type": "save", "revision": card.revision, "args": args}
        saved = walker.open(f"/api/v1/actions/{card.id}/decision", method="POST", json=edit)
        assert PRIVATE in str(self.rig.action(card).effect.warnings)
        assert "busy" in str(saved.json["warnings"]).lower()

    def _decide_and_take_back(self, walker, grant):
        """So that a receipt and a reverse are among what they see. It leaves no card waiting."""
        calls = self.world.calls(grant.account or MAIN)
        tool, args = calls["calendar new" if "calendar" in grant.areas else "mail mark"]
        args.pop("attendees", None)  # or the calendar's words would be in sent mail too
        card, owners = self.world.propose((tool, args), calls["owner contact"])
        walker.form(walker.open(f"/actions/{card.id}"), "Approve").send()
        self.rig.decide(owners, "reject", message=OWNERS)
        shown = walker.open(f"/actions/{card.id}")
        reverse = walker.form(shown, "Take back").send()
        walker.shown.append((reverse.request.path, reverse.text))
        walker.form(reverse, "Approve").send()
        self.rig.work()
        assert self.rig.action(card).reversal == "done"

    def _search(self, walker):
        """Among their own requests, which they have by now. A hit alone would tell of a word."""
        for words, is_found in (("there", True), (OWNERS, False), (PRIVATE, False)):
            # Not by `open`, since the page repeats the words.
            rows = parsed(walker.get(f"/requests?q={words}")).xpath("//*[@id='found-rows']/li")
            assert bool(rows) == is_found, words

    def _watch_the_owner_at_work(self, walker):
        """The stream carries what a model is writing."""
        request_id, said = self.owners_alone.request_id, progress.Progress(text=OWNERS)
        with self.rig.ledger.write() as tx:
            tx.requests.update(request_id, status="running")
            progress.put(tx, request_id, tx.leases.acquire(walker.csrf_token), said)
        assert OWNERS in self.owner.open("/live?once").text
        walker.open("/live?once")
        with self.rig.ledger.write() as tx:
            tx.requests.update(request_id, status="done")

    def _follow_every_link(self, walker):
        """No link or picture is refused, and no form leads to a route that is not theirs."""
        urls, to_visit, seen = self.app.url_map.bind("localhost"), ["/"], {"/"}
        while to_visit:
            answer = walker.open(url := to_visit.pop())
            assert answer.status_code == 200, url
            if answer.mimetype != "text/html":
                continue
            page = parsed(answer)
            for action in page.xpath("//form[@method='post']/@action | //@formaction"):
                endpoint, _ = urls.match(urlsplit(action).path, "POST")
                assert endpoint in route_table.DELEGATES | route_table.PUBLIC, url
            for link in page.xpath("//a/@href | //img/@src | //@formaction"):
                if link.startswith("/") and (path := urlsplit(link).path) not in seen:
                    seen.add(path)
                    to_visit.append(path)

    def as_the_owner_writing(self):
        """It comes last, since some of these do what they say."""
        for route in self.routes:
            if route.method not in READS:
                answer = self.owner.call(route, self.ids, STALE)
                refused = answer.status_code == 403 or is_turned_away(answer)
                assert refused == (route.endpoint in route_table.NOT_THE_OWNERS), route
