import re
import threading
from html import unescape

import pytest
from lxml import html

from approvals_ui.differences import difference
from approvals_ui.pages import day
from assistant.actions.mail.letters import is_outsider
from assistant.errors import Unavailable
from assistant.ledger.records import ActionStatus, Actor
from assistant.ledger.tables import actions
from assistant.owner import Owner
from assistant.service.decisions import decide
from assistant.service.reading import agenda
from assistant.service.requests.submit import submit
from tests.support.inbox import deliver, received
from tests.support.meetings import Desk, entry
from tests.support.plans import EVENT, MAIL, plan


def texts(page, path):
    return [
        " ".join(each.text_content().split()) for each in html.fromstring(page.text).xpath(path)
    ]


def blocks(owner, action):
    picture = owner.get(f"/actions/{action.id}/day.svg")
    assert picture.mimetype == "image/svg+xml"
    drawn = html.etree.fromstring(picture.data).iterfind(".//{*}svg[@class]")
    return {"".join(each.itertext()).strip(): each.get("class") for each in drawn}


def test_an_invented_address_is_marked_where_it_stands(scripted, model, owner):
    desk = Desk(scripted, model)
    desk.propose(**{**EVENT, "attendees": ["bob@example.com", "eve@example.net"]})
    marked = texts(owner.get("/"), "//span[contains(@class, 'person')]")
    assert marked[:2] == ["bob@example.com outside", "eve@example.net new outside"]
    model.steps.clear()


@pytest.mark.parametrize(
    ("own", "address", "outside"),
    [
        ("me@acme.com", "ann@ACME.com", False),
        ("me@acme.com", "ann@mail.acme.com", False),
        ("me@acme.com", "ann@notacme.com", True),
        ("me@acme.com", "private@gmail.com", False),
        ("me@acme.com", "ann@gmail.com", True),
        ("me@yahoo.co.uk", "ann@acme.com", False),
    ],
)
def test_outside_means_another_domain_than_ones_own(own, address, outside):
    assert is_outsider(Owner(own, None, ("private@gmail.com",), None), address) is outside


def test_a_forward_shows_its_files_and_links_to_the_original(owner, rig):
    letter = deliver(rig, received(attachments=[("<b>.pdf", "application/pdf", b"1234")]))
    plan(rig, {"tool": "forward_email", "message_id": letter, "to": ["ann@example.org"]})
    page = owner.get("/")
    assert texts(page, "//ul[@class='files']/li") == ["<b>.pdf 4 bytes Remove"]
    [link] = html.fromstring(page.text).xpath("//a[.='Open the original mail']/@href")
    assert "Can we meet on Friday?" in owner.get(link).text


def test_a_moved_event_is_drawn_before_and_after_among_the_others(owner, rig):
    desk = Desk(rig, None)
    review = desk.add(entry())
    for title, start, end in [("<Call>", 1430, 1530), ("Tea", 1500, 1530), ("Late", 2200, 2300)]:
        desk.add(
            entry(uid=end + start, title=title, start=f"20270112T{start}", end=f"20270112T{end}"),
            name=str(start),
        )
    change = {"event_id": review, "start_time": "2027-01-12 14:00", "title": "Moved"}
    [action] = plan(rig, {"tool": "update_calendar_event", **change})
    assert blocks(owner, action) == {
        "Review": "vacated",
        "Moved": "proposed",
        "Clash: <Call>": "clash",
        "Tea": "other",
    }
    assert "1 more on this day" in owner.get(f"/actions/{action.id}/day.svg").text
    assert "Before: Tuesday 12 January 2027, 10:00–11:00" in texts(owner.get("/"), "//del")


def test_an_event_of_whole_days_has_a_picture(owner, rig):
    days = {"all_day": True, "start_time": "2027-01-12", "end_time": "2027-01-15"}
    [action] = plan(rig, {**EVENT, **days})
    assert blocks(owner, action) == {"Review": "proposed"}


@pytest.mark.parametrize("hangs", [True, False])
def test_a_calendar_that_is_away_costs_only_the_other_events(owner, rig, monkeypatch, hangs):
    [action], over, asked = plan(rig, EVENT), threading.Event(), []

    def events(*_):
        asked.append(True)
        over.wait(60 * hangs)
        raise Unavailable("The calendar is away.")

    monkeypatch.setattr(agenda, "events", events)
    monkeypatch.setattr(day, "PATIENCE_SECONDS", 0.05)
    assert ("Approve" in owner.get("/").text, asked) == (True, [])
    assert "could not be loaded" in owner.get(f"/actions/{action.id}/day.svg").text
    assert blocks(owner, action) == {"Review": "proposed"}
    over.set()


def test_a_card_that_cannot_be_read_can_only_be_rejected(owner, rig):
    broken, _ = plan(rig, EVENT, MAIL)
    with rig.ledger.write() as tx:
        effect = {"args": {}, "terms": {}, "warnings": [], "headline": ""}
        tx.connection.execute(actions.update().filter_by(id=broken.id).values(effect=effect))
    page = owner.get("/")
    assert texts(page, "//h3") == ["This card cannot be shown", "Agenda"]
    assert texts(page, "//button[@value='approve']") == ["Approve", "Approve selected"]
    owner.post(f"/actions/{broken.id}/decision", type="reject", revision=1)
    assert rig.action(broken).status == "rejected"


def test_cards_and_the_history_name_tokens_rules_and_expiry(owner, rig):
    asked = submit(rig.service, "Book a call tomorrow at 2pm", Actor("<cron>", "token"))
    rig.work()
    [action], [stale] = rig.request(asked).actions, plan(rig, MAIL)
    with rig.service.write() as tx:
        decide.approve_in(rig.service, tx, action, Actor("Own time", "rule"))
        tx.actions.move(stale, ActionStatus.EXPIRED, Actor("expiry", "worker"))
    rig.work()
    page = unescape(owner.get(f"/actions/{action.id}").text)
    assert "Event · asked by the token “<cron>” · approved by the rule “Own time”" in page
    assert "Request submitted by the token “<cron>”" in page
    assert "Event approved by the rule “Own time”" in page
    assert "Your next message" not in page
    assert "Mail expired with no decision\n" in owner.get(f"/actions/{stale.id}").text


def test_an_edit_shows_in_the_history_word_by_word(owner, rig):
    event, mail = plan(rig, EVENT, MAIL)
    rig.record(mail, "edit", args={"body": "See all of you."})
    rig.record(event, "edit", args={"end_time": "2027-01-12 16:00"})
    page = owner.get(f"/actions/{mail.id}")
    assert texts(page, "//*[@class='difference']/strong") == ["Body", "End"]
    assert texts(page, "//*[@class='difference']//ins") == ["all of", "16:00"]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "a b"),
        ("a a", "a"),
        ("a b\nc", "b  c a"),
        ("周五见", "周六见"),
        ("a b " * 9000, "b c " * 9000),
    ],
    ids=range(5),
)
def test_a_difference_loses_nothing_of_either_text(before, after):
    pieces = difference(before, after)
    assert "".join(piece.text for piece in pieces if piece.change != "added") == before
    assert "".join(piece.text for piece in pieces if piece.change != "removed") == after


def test_a_line_break_in_a_subject_is_refused_and_handed_back(owner, rig):
    [mail] = plan(rig, MAIL)
    subject = "Hi\r\nBcc: eve@example.net"
    page = owner.post(f"/actions/{mail.id}/decision", type="edit", revision=1, subject=subject)
    assert (page.status_code, rig.action(mail).status) == (422, "pending")
    assert re.search(r"eve@example.net.*Remove the line break", page.text, re.DOTALL)
