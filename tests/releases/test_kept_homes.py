"""What earlier releases stored opens whole, and all that was under way ends as it should.

Each folder beside this file was written by the code of its release, through `scripts.keep_home`.
"""

import gzip
import json
import re
import shutil
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

import lxml.html
import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from assistant.accounts import NO_MAILBOX
from assistant.ledger.backends.sqlite import Sqlite
from assistant.ledger.database import Ledger
from assistant.ledger.migrations import schema
from assistant.ledger.tables import metadata
from countersign.sources import load_settings
from scripts.keep_home import keep
from tests.releases.stage import staged
from tests.support import triage
from tests.support.mailboxes import MaildirAccount
from tests.support.rig import TOKEN
from tests.support.scripts import TO_EMAIL, mail
from tests.support.visitor import Visitor

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/sqlite"))
OTHER = {"sqlite": "postgresql", "postgresql": "sqlite"}
BOB = "bob@example.com"
# A restore leaves these tables as it finds them.
NOT_RESTORED = {"rules", "tokens", "passes", "leases", "progress", "submissions", "salt"}
# LangGraph lays these out differently on each database.
CHECKPOINT_PARTS = {"writes", "checkpoint_writes", "checkpoint_blobs", "checkpoint_migrations"}
IN_DOUBT = {
    "unknown": "Unknown",
    "unknown by an error": "Unknown by an error",
    "killed mail": "Killed",
}
# With the title and start of each event. Only 0004 has the writes that an outage cut off, because
# later releases begin no write to the calendar while another is in doubt.
HALF_DONE_EVENTS = {
    "killed event": ("Interrupted", "01-27 10:00"),
    "invitation not sent": ("Not invited", "01-26 10:00"),
    "event cut off": ("Cut off", "01-25 10:00"),
    "move cut off": ("Demo", "01-18 13:00"),
}
HALF_DONE = ("approved", "copy not filed", "killed filing", *HALF_DONE_EVENTS)


@dataclass
class Kept:
    """What one release left on one kind of database, and what it said that this holds."""

    folder: Path
    stopped_at: str
    cards: dict
    token: str
    message_ids: dict
    contents: dict
    rows: dict

    @classmethod
    def read(cls, folder):
        text = gzip.decompress((folder / "facts.json.gz").read_bytes()).decode()
        # Meant to differ: a draft has a title, and triage says when no mailbox is connected.
        facts = json.loads(text)
        for request in facts["contents"]["requests"]:
            request["text"] = re.sub(
                "^Draft a reply .+", "Reply to Ann Lee: Coffee?", request["text"], flags=re.S
            )
        facts["contents"]["triage settings"]["problem"] = NO_MAILBOX
        return cls(folder, **facts)

    def actions(self, *statuses):
        """By name, in the order of their proposal."""
        told = {a["id"]: a for request in self.contents["requests"] for a in request["actions"]}
        named = {name: told[action_id] for name, action_id in self.cards.items()}
        return {name: each for name, each in named.items() if each["status"] in statuses}

    @property
    def half_done(self):
        return [name for name in HALF_DONE if name in self.cards]

    def unpack(self, folder):
        shutil.unpack_archive(self.folder / "home.tar.gz", folder)


@pytest.fixture(
    params=[
        pytest.param(release / kind, marks=[pytest.mark.slow] * (kind == "postgresql"))
        for release in RELEASES
        for kind in OTHER
    ],
    ids=lambda path: f"{path.parent.name}-{path.name}",
)
def kept(request, clock):
    found = Kept.read(request.param)
    clock.now = datetime.fromisoformat(found.stopped_at)
    return found


@pytest.fixture
def start(request, clock):
    """Starts the present code on a home, with the SQL run first in its PostgreSQL database."""

    def one(home, kind, sql=None):
        database = {}
        if kind == "postgresql":
            database = request.getfixturevalue("postgres").new_database()
        if sql:
            url, password = database["database_url"], database["database_password"]
            with psycopg.connect(url, password=password) as connection:
                connection.execute(gzip.decompress(sql.read_bytes()))
        return stack.enter_context(staged(home, clock, **database))

    with ExitStack() as stack:
        yield one


@pytest.fixture
def upgraded(kept, start, tmp_path):
    kept.unpack(tmp_path)
    sql = kept.folder / "database.sql.gz"
    return start(tmp_path / "home", kept.folder.name, sql if sql.exists() else None)


@pytest.fixture
def restore(kept, start, tmp_path):
    """Restores into a new home, which is given only the files that no backup holds."""

    def one(backup, kind):
        kept.unpack(tmp_path / "old")
        (home := tmp_path / "new/home").mkdir(parents=True)
        for name in ("config.toml", "team.toml", "token"):
            shutil.copy(tmp_path / "old/home" / name, home)
        stage = start(home, kind)
        stage.command("restore", str(backup), "--yes")
        return stage

    return one


@pytest.fixture
def restored(kept, restore):
    """On the other kind of database, which takes every step that the same kind does, and more."""
    return restore(kept.folder / "backup.tar.gz", OTHER[kept.folder.name])


def as_far_as(old, new):
    """`new`, without the fields that a later release has added and the wording of warnings."""
    if isinstance(old, dict) and isinstance(new, dict):
        if old.keys() == {"code", "message"}:
            return {**old, "code": new["code"]}
        return {key: as_far_as(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return list(map(as_far_as, old, new))
    return new


def work(stage, **passing):
    """Let time pass and a worker run, with agents that have nothing more to propose."""
    for agent in ("supervisor", "calendar", "email", "clerk"):
        stage.model.script(**{agent: ["Finished."] * 50})
    stage.rig.clock.pass_(**passing)
    stage.rig.work()
    stage.model.steps.clear()
    assert not stage.model.unexpected


def approve(stage, action_id):
    stage.post(action_id, "decision", type="approve")
    work(stage)
    return stage.action(action_id)


def insist(stage, action_id):
    """Twice if need be: a restored card comes back if its first try has changed the accounts."""
    for _ in range(2):
        status = stage.action(action_id)["status"]
        if status == "pending":
            approve(stage, action_id)
        elif status == "unknown":
            stage.post(action_id, "settle", outcome="retry")
            work(stage)


def statuses(stage, kept, names):
    return {name: stage.action(kept.cards[name])["status"] for name in names}


def codes(action):
    return {warning["code"] for warning in action["warnings"]}


def mailed(stage):
    """How often a mail reached the server, by its subject or else the title of its event."""
    subjects = (mail["Subject"] for mail in stage.smtp.offered)
    return Counter(each.partition(": ")[2].partition(" @")[0] or each for each in subjects)


def starts(stage, title):
    return [f"{each.start:%m-%d %H:%M}" for each in stage.rig.events() if each.title == title]


def subjects(stage, folder):
    return sorted(each["subject"] for each in stage.api(f"/messages?folder={folder}")["items"])


def check_each_card_is_shown(stage, kept):
    owner = Visitor(stage.app)
    owner.post("/sign-in", token=TOKEN)
    terminal = stage.command("pending")
    waiting = kept.actions("pending", "unknown")
    for request in kept.contents["requests"]:
        page = owner.get(f"/threads/{request['thread_id']}")
        assert page.status_code == 200
        for old in request["actions"]:
            new = stage.action(old["id"])
            told = {key: old[key] for key in ("tool", "args", "sender", "recipients", "card")}
            assert as_far_as(told, new) == told
            assert codes(old) <= codes(new)
            card = lxml.html.fromstring(page.text).get_element_by_id(old["id"])
            words = old["card"]["title"] or old["card"]["text"]
            assert words in card.text_content()
            if old in waiting.values():
                assert codes(new) <= codes(old) | {"maybe_done"}
                assert {"approve", "respond", "retry"} & set(card.xpath(".//button/@value"))
                assert words in terminal.partition(old["id"])[2].partition("\n\n")[0]
            if old == waiting["new recipient"]:
                [badged] = card.find_class("person")
                assert badged.text_content().split()[:2] == [*old["recipients"], "new"]
    assert owner.get("/").status_code == 200


def check_each_waiting_card_is_carried_out(stage, kept):
    waiting = kept.actions("pending")
    for name, card in waiting.items():
        before = len(stage.smtp.envelopes)
        if card["tool"] == "ask_user":
            stage.post(card["id"], "decision", type="respond", message="Nobody.")
            work(stage)
        else:
            assert (name, approve(stage, card["id"])["status"]) == (name, "done")
        reached = [to for each in stage.smtp.envelopes[before:] for to in each.rcpt_tos]
        assert (name, sorted(reached)) == (name, sorted(card["recipients"]))
    requests = {each["id"]: each["status"] for each in stage.api("/requests?limit=1000")["items"]}
    assert {requests[card["request_id"]] for card in waiting.values()} == {"done"}

    # Each specialist and the supervisor speak once more, and know what came before the pause.
    resumed = {
        agent: [each for each in asked if "Reminder" in str(each) or "Design review" in str(each)]
        for agent, asked in stage.model.received.items()
    }
    assert [len(resumed[agent]) for agent in ("supervisor", "calendar", "email")] == [1, 1, 1]
    calls = [
        call for each in resumed["email"][0]["messages"] for call in each.get("tool_calls") or ()
    ]
    assert [each["function"]["name"] for each in calls] == ["find_contact", "send_email"]

    expected = {
        "Workshop": ["01-19 10:00"],
        "Design review": ["01-19 14:00"],
        "Course": ["01-20 15:00", "01-27 15:00"],
        "Holiday": ["02-15 00:00"],
        "Visit": ["01-12 12:00"],
        "Weekly": ["01-14 10:00", "01-21 13:00", "01-28 10:00", "02-04 10:00"],
        "Yoga": ["01-15 10:00", "01-29 10:00", "02-05 10:00"],
        "Call": [],
    }
    assert {title: starts(stage, title) for title in expected} == expected
    [budget] = stage.api("/events?q=Budget&start=2027-01-12&end=2027-01-13")["items"]
    assert budget["attendees"] == [BOB, "dee@example.com"]
    [forward] = [each for each in stage.smtp.mails if each["Subject"] == "Fwd: Budget"]
    assert [each.get_filename() for each in forward.iter_attachments()] == ["budget.pdf"]
    assert "Newsletter" in subjects(stage, "archive")
    for name in ("follow-ups", "preferences", "routines"):
        assert len(stage.listed(name)) == len(kept.contents[name]) + 1
    assert stage.search.queries == ["Lisbon"]
    assert [(tool, args["message"]) for tool, args in stage.tool_calls] == [
        ("save", "Book a hotel")
    ]


def check_only_a_note_invites_a_new_proposal(stage, kept):
    """A proposal that nobody asked for warns that its plan has a rejected part."""
    for name, warnings in (("noted", set()), ("blocked", {"plan_changed"})):
        question = stage.post(
            kept.cards[f"after {name}"], "decision", type="respond", message="Bob"
        )
        stage.model.script(email=[mail(subject="Instead")])
        stage.rig.work()
        proposal = stage.api(f"/requests/{question['request_id']}")["actions"][-1]
        assert (proposal["args"]["subject"], proposal["status"]) == ("Instead", "pending")
        assert codes(proposal) - {"maybe_done"} == warnings


def check_half_done_work_was_done_once(stage, kept):
    assert statuses(stage, kept, kept.half_done) == dict.fromkeys(kept.half_done, "done")
    expected = {
        title: [start] for name, (title, start) in HALF_DONE_EVENTS.items() if name in kept.cards
    }
    assert {title: starts(stage, title) for title in expected} == expected
    assert mailed(stage) == Counter(["Approved", *expected])
    assert subjects(stage, "sent").count("Copy not filed") == 1
    assert subjects(stage, "archive") == ["Old 1", "Old 2"]


def check_a_mail_in_doubt_goes_once_when_asked(stage, kept, names):
    for name in names:
        assert stage.action(kept.cards[name])["status"] == "unknown"
        before = len(stage.smtp.offered)
        stage.post(kept.cards[name], "settle", outcome="retry")
        work(stage, minutes=10)
        assert stage.action(kept.cards[name])["status"] == "done"
        assert [each["Subject"] for each in stage.smtp.offered[before:]] == [IN_DOUBT[name]]
    [again] = [each for each in stage.smtp.mails if each["Subject"] == "Unknown"]
    assert again["Message-ID"] == kept.message_ids["Unknown"]


def test_an_upgraded_home_holds_everything_and_shows_each_card(upgraded, kept):
    assert as_far_as(kept.rows, upgraded.rows()) == kept.rows
    assert as_far_as(kept.contents, upgraded.contents()) == kept.contents
    with upgraded.rig.ledger.read() as tx:
        ours = {"include_name": lambda name, kind, _: kind != "table" or name in metadata.tables}
        assert not compare_metadata(MigrationContext.configure(tx.connection, opts=ours), metadata)
    settings, notes = load_settings()
    assert (settings.timezone.key, settings.buffer_minutes) == ("Europe/Berlin", 10)
    assert not notes
    assert upgraded.api("/requests", token=kept.token)["items"] == []
    check_each_card_is_shown(upgraded, kept)


@pytest.mark.slow
def test_each_card_of_an_upgraded_home_is_carried_out_at_its_first_approval(upgraded, kept):
    work(upgraded, minutes=1)
    check_each_waiting_card_is_carried_out(upgraded, kept)


@pytest.mark.parametrize("written", [True, False], ids=["after-the-write", "before-the-write"])
def test_after_an_upgrade_what_was_under_way_happens_once(upgraded, kept, written):
    if not written:
        # The ledger is not written between a step's start and its effect, so only this differs.
        [file] = upgraded.rig.home.glob(f"calendar/{kept.cards['killed event']}*.ics")
        file.unlink()
    for _ in range(3):
        work(upgraded, minutes=10)
    check_half_done_work_was_done_once(upgraded, kept)

    upgraded.smtp.offered.clear()
    due = datetime.fromisoformat(kept.actions("approved")["later"]["due_at"])
    work(upgraded, seconds=(due - upgraded.rig.clock()).total_seconds() - 1)
    assert not mailed(upgraded)
    for seconds in (1, 3600):
        work(upgraded, seconds=seconds)
        assert mailed(upgraded) == {"Later": 1}
    check_a_mail_in_doubt_goes_once_when_asked(upgraded, kept, IN_DOUBT)


def test_after_an_upgrade_rejections_rules_and_triage_mean_what_they_did(upgraded, kept):
    desk = triage.Desk(lambda: upgraded.rig, upgraded.model, MaildirAccount(upgraded.rig.home))
    work(upgraded, minutes=1)
    check_only_a_note_invites_a_new_proposal(upgraded, kept)

    for to, status in (("desk@press.example", "rejected"), ("dee@example.com", "done")):
        upgraded.model.script(supervisor=[TO_EMAIL, "Done."], email=[mail(to=[to]), "Done."])
        assert upgraded.rig.proposal(f"Write to {to}").status == status

    sorted_before = desk.verdicts()
    desk.work()
    desk.deliver("Invoice 15")
    upgraded.model.script(triage=[triage.verdict("notify")])
    desk.work()
    assert desk.verdicts() == [*sorted_before, ("Invoice 15", "notify")]


def check_the_restore_is_whole(stage, kept):
    rows = {t: n for t, n in kept.rows.items() if t not in NOT_RESTORED | CHECKPOINT_PARTS}
    # The restore adds a line for each open action, and bulletins about the paused routine and
    # about what did not come back.
    rows["history"] += len(kept.actions("pending", "approved", "running", "unknown"))
    rows["bulletins"] += 2
    assert as_far_as(rows, stage.rows()) == rows
    history = kept.contents["history"]
    assert as_far_as(history, stage.contents()["history"][: len(history)]) == history


def test_an_upgrade_first_makes_a_backup_in_the_old_schema(upgraded, kept, restore, tmp_path):
    backups = list(upgraded.rig.home.glob("backups/before-upgrade-*"))
    release = kept.folder.parent.name
    with upgraded.rig.ledger.read() as tx:
        assert len(backups) == (schema(tx) != release)
    for backup in backups:
        shutil.unpack_archive(backup, tmp_path / "saved")
        with (
            closing(Ledger(Sqlite(tmp_path / "saved/countersign.db"))) as saved,
            saved.read() as tx,
        ):
            assert schema(tx) == release
        check_the_restore_is_whole(restore(backup, kept.folder.name), kept)


@pytest.mark.slow
def test_a_restored_backup_holds_everything_and_shows_each_card(restored, kept):
    check_the_restore_is_whole(restored, kept)
    parts = ("events", "messages", "contacts", "follow-ups", "preferences", "triage")
    contents = {part: kept.contents[part] for part in parts}
    assert as_far_as(contents, restored.contents()) == contents
    check_each_card_is_shown(restored, kept)


@pytest.mark.slow
def test_each_card_of_a_restored_backup_is_carried_out_at_its_first_approval(restored, kept):
    check_each_waiting_card_is_carried_out(restored, kept)


@pytest.mark.slow
def test_after_a_restore_what_was_under_way_waits_for_a_decision(restored, kept):
    work(restored, days=3)
    assert not restored.smtp.offered
    for card in kept.actions("approved", "running").values():
        action = restored.action(card["id"])
        assert action["status"] in ("pending", "unknown")
        assert "maybe_done" in codes(action)
    check_only_a_note_invites_a_new_proposal(restored, kept)

    for name in kept.half_done:
        insist(restored, kept.cards[name])
    check_half_done_work_was_done_once(restored, kept)
    restored.smtp.offered.clear()
    for name in ("killed mail", "later"):
        insist(restored, kept.cards[name])
    assert mailed(restored) == {"Killed": 1, "Later": 1}
    check_a_mail_in_doubt_goes_once_when_asked(restored, kept, ["unknown", "unknown by an error"])


@pytest.mark.slow
def test_the_present_code_can_keep_a_home_and_finish_it(start, tmp_path):
    keep(tmp_path / "sqlite", {}, tmp_path / "original/home")
    kept = Kept.read(tmp_path / "sqlite")
    kept.unpack(tmp_path)
    stage = start(tmp_path / "home", "sqlite")
    for _ in range(3):
        work(stage, minutes=10)
    check_half_done_work_was_done_once(stage, kept)
    check_a_mail_in_doubt_goes_once_when_asked(stage, kept, IN_DOUBT)
    check_each_waiting_card_is_carried_out(stage, kept)
