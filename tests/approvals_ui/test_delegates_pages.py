"""A delegate's pages, and the owner's about delegates. test_every_route.py looks for leaks."""

import json
from dataclasses import replace
from io import BytesIO

import pytest
import sqlalchemy as sa

from assistant.accounts.connecting import Unreachable
from assistant.ledger import progress
from assistant.ledger.records import Actor
from assistant.service import uploads
from assistant.service.decisions import edits
from assistant.service.reading import change_feed, queries
from assistant.service.requests.submit import submit
from tests.support.delegate_pages import delegates_token, signed_in_with, who_is
from tests.support.inbox import Desk, deliver, received
from tests.support.rig import EVENT, MAIL, MAIN_JOB, OWNER, TOKEN, by_tool
from tests.support.rules_and_tokens import client_for
from tests.support.showcase import app_of
from tests.support.smtp_server import DROP_AFTER_STORING
from tests.support.visitor import Visitor, parsed, words

PAT = "Pat Lee"
NAMED = f"the delegate “{PAT}”"


@pytest.fixture
def token(rig):
    return delegates_token(rig, PAT)


@pytest.fixture
def pat(app, token):
    return signed_in_with(app, token)


def read(response, path="//main"):
    return " ".join(map(words, parsed(response).xpath(path)))


def choices(response):
    found = parsed(response).xpath("//article//*[self::button or contains(@class, 'button')]")
    return {words(each) for each in found if each.tag in ("button", "a", "summary")}


def test_the_owner_adds_renews_and_revokes(app, rig, owner):
    form = owner.form("/settings/delegates", "Add the delegate")
    refused = form.send(name=PAT, until="2020-01-01", notify="json://secret@127.0.0.1")
    assert (refused.status_code, "secret@" in refused.text) == (422, False)
    made = parsed(form.send(until="2027-01-31", notify=""))
    link, token = (made.get_element_by_id(each).value for each in ("link", "secret"))
    listed = owner.get("/settings/delegates")
    assert "Calendar cards, until Sunday 31 January 2027" in read(listed)
    assert token not in listed.text

    new = parsed(owner.form(listed, f"New link for {PAT}").send()).get_element_by_id("link").value
    pat = Visitor(app)
    assert "has been used" in pat.get(link[link.index("/sign-in") :]).text
    pat.form(new[new.index("/sign-in") :], "Sign in").send()
    assert f"{PAT}, to decide calendar cards, until Sunday" in read(pat.get("/"))
    assert read(pat.get("/"), "//nav/a") == "Queue History Decided"

    event = rig.proposal(EVENT)
    pat.form("/", "Approve").send()
    page = owner.form(listed, f"Revoke for {PAT}").send()
    assert "back in your queue: 1" in read(page)
    assert (who_is(pat), rig.action(event).status) == (None, "pending")


def test_cards_the_history_and_the_api_name_who_acted(rig, owner, api, pat):
    event, mail = by_tool(rig.ask(MAIN_JOB))
    pat.form(f"/actions/{mail.id}/edit", "Save").send(subject="Bring them")
    pat.post(f"/actions/{event.id}/decision", type="reject", revision=1, message="Away then")
    thread = read(owner.get(f"/threads/{event.thread_id}"))
    assert f"Mail · edited by {NAMED}" in thread
    assert f"Event · rejected by {NAMED}" in thread
    assert "Their reason: Away then" in thread
    assert f"Event rejected by {NAMED}" in thread
    assert thread.count("by you") == 1  # the request itself
    shown = [api.get(f"/api/v1/actions/{each.id}").json for each in (event, mail)]
    told = [(it["asked_by"], it["edited_by"], it["decided_by"], it["aside"]) for it in shown]
    assert told == [("owner", [], PAT, "Away then"), ("owner", [PAT], None, None)]
    for page in (owner.get(f"/settings/delegates/decided?name={PAT}"), pat.get("/decided")):
        assert len(parsed(page).xpath("//main//li")) == 2


def test_lists_of_requests_name_a_delegate_and_a_card_names_them_once(rig, owner, pat):
    own = pat.post("/requests", text=EVENT).request.path
    rig.work()
    [card] = queries.waiting(rig.service).items
    pat.form(f"/actions/{card.id}/edit", "Save and approve").send(title="Talk")
    rig.work()
    assert f"Event · asked, edited and approved by {NAMED}" in read(owner.get(own))
    for page in ("/", "/requests"):
        assert f"· asked and decided by {NAMED} ·" in read(owner.get(page))
        assert " by " not in read(pat.get(page), "//*[@class='rows']")


def test_one_delegate_is_not_told_anothers_name(app, rig, pat):
    pat.post("/requests", text=MAIL)
    rig.work()
    other = delegates_token(rig, "Kim")
    [card] = client_for(app, other).get("/api/v1/queue").json["items"]
    queue = read(signed_in_with(app, other).get("/"))
    assert (card["asked_by"], "Asked by another delegate" in queue, PAT in queue) == (
        None,
        True,
        False,
    )


def test_only_the_asker_is_offered_to_ask_for_changes(rig, owner, pat):
    owners = rig.proposal(MAIL)
    own = pat.post("/requests", text=EVENT).request.path
    rig.work()
    assert "Ask for changes" in choices(pat.get(own)) & choices(owner.get(f"/actions/{owners.id}"))
    for page in (pat.get(f"/actions/{owners.id}"), owner.get(own)):
        assert {"Approve", "Edit", "Reject"} <= choices(page)
        assert "Ask for changes" not in choices(page)
    assert f"asked by {NAMED}" in read(owner.get(own))
    assert "they see this card too" in read(owner.get(own))
    assert not parsed(owner.get(own)).xpath("//form[@class='composer']")


def test_a_decision_lands_on_the_card_with_undo_only_for_ones_own(rig, owner, pat):
    card = rig.proposal(MAIL)
    page = pat.form(f"/actions/{card.id}", "Approve").send()
    assert (page.status_code, page.request.path) == (200, f"/actions/{card.id}")
    pat.form(page, "Undo").send()
    rig.record(rig.action(card), "approve")
    assert "Undo" not in choices(pat.get(f"/actions/{card.id}"))


def test_who_comes_second_is_told_so_on_their_queue(rig, pat):
    card = rig.proposal(MAIL)
    form = pat.form("/", "Approve")
    rig.record(card, "reject")
    page = form.send()
    assert "Someone else has dealt with this card" in read(page, "//*[@role='alert']")
    assert (page.status_code, read(page, "//h1")) == (404, "Queue")


def test_the_mail_and_the_files_of_a_card_open_and_no_others(scripted, model):
    app, desk, token = app_of(scripted), Desk(scripted, model), delegates_token(scripted)
    pat, api = signed_in_with(app, token), client_for(app, token)
    mail = received(html='<img src="cid:1@x">Figures')
    mail.get_body().add_related(b"\x89PNG\r\n\x1a\n", "image", "png", cid="<1@x>")
    mail.add_attachment("sums", filename="sums.txt")
    needed, other = (
        deliver(scripted, mail),
        desk.deliver(attachments=[("b.txt", "text/plain", b"b")]),
    )
    attached, kept = (
        uploads.add(scripted.service, it, b"text", OWNER) for it in ("a.txt", "k.txt")
    )
    card = desk.propose("reply_to_email", message_id=needed, body="Fine")
    scripted.record(card, "save", args={"attachments": [attached.id]})

    original = parsed(pat.get(*parsed(pat.get("/")).xpath("//a[.='Open the original mail']/@href")))
    [picture], [file] = original.xpath("//main//img/@src"), original.xpath("//main//li/a/@href")
    assert (pat.get(picture).mimetype, pat.get(file).text.strip()) == ("image/png", "sums")
    [others] = scripted.service.accounts.mailbox.read(other).attachments
    for client, prefix in ((pat.client, ""), (api, "/api/v1")):
        found = [
            client.get(f"{prefix}/files/{it.id}").status_code for it in (attached, kept, others)
        ]
        assert found == [200, 404, 404]
    assert pat.get(f"/originals/{other}").status_code == 404

    pat.form("/", "Attach").send(files=(BytesIO(b"mine"), "mine.txt"))
    own = scripted.action(card).effect.args["attachments"][1]
    assert pat.get(f"/files/{own}").text == "mine"


def test_the_stream_has_the_progress_of_their_own_requests_only(rig, pat, owner):
    made = {by.name: submit(rig.service, EVENT, by) for by in (OWNER, Actor(PAT, "page"))}
    with rig.ledger.write() as tx:
        for name, request in made.items():
            tx.requests.update(request.id, status="running")
            progress.put(tx, request.id, tx.leases.acquire(name), progress.Progress(text=name))
    theirs, owners = (json.loads(it.get("/live?once").text[5:]) for it in (pat, owner))
    assert [each["text"] for each in theirs["progress"].values()] == [PAT]
    assert len(owners["progress"]) == 2
    assert theirs["version"] != owners["version"]  # which counts all that has happened


def test_their_stream_changes_only_with_what_they_see(app, rig, monkeypatch):
    monkeypatch.setattr(change_feed, "POLL_SECONDS", 0)
    pat = signed_in_with(app, delegates_token(rig, decide=["calendar"]))
    states = [pat.get("/live?once").text]

    def has_changed():
        states.append(pat.get("/live?once").text)
        return states[-1] != states[-2]

    rig.decide(rig.proposal(MAIL), "approve")
    assert not has_changed()
    card = rig.proposal(EVENT)
    assert has_changed()
    rig.record(card, "save", args={"title": "Talk"})
    assert has_changed()
    pat.form("/", "Approve").send()
    assert has_changed()
    rig.work()  # the card waits no longer, but they have had a hand in it
    assert has_changed()
    pat.post("/requests", text="What is on tomorrow?")
    assert has_changed()
    rig.work()
    assert has_changed()


def test_the_owners_lists_take_no_more_queries_for_more_cards(rig, owner, api, pat):
    statements, counts = [], []
    sa.event.listen(rig.ledger.backend.engine, "before_execute", lambda *_: statements.append(1))
    for _ in range(2):
        for card in (rig.proposal(EVENT), rig.proposal(MAIL)):
            changes = {"title": "Talk"} if "title" in card.effect.args else {"subject": "Talk"}
            pat.form(f"/actions/{card.id}/edit", "Save").send(**changes)
        statements.clear()
        for name in ("queue", "actions", "requests"):
            assert api.get(f"/api/v1/{name}").json["items"]
        assert f"edited by {NAMED}" in owner.get("/").text
        counts.append(len(statements))
    assert counts[0] == counts[1]


def test_why_an_account_fails_is_told_to_the_owner_only(app, rig, token, monkeypatch):
    def fail(*_, **__):
        raise Unreachable("dav.internal.example did not answer.")

    card, edit = rig.proposal(EVENT), {"type": "save", "revision": 1, "args": {"title": "Talk"}}
    monkeypatch.setattr(edits, "apply", fail)
    for secret, told in ((TOKEN, True), (token, False)):
        answers = [
            client_for(app, secret).post(f"/api/v1/actions/{card.id}/decision", json=edit),
            signed_in_with(app, secret).form(f"/actions/{card.id}/edit", "Save").send(title="Talk"),
        ]
        assert [(it.status_code, "dav.internal" in it.text) for it in answers] == [(502, told)] * 2


@pytest.mark.parametrize(
    ("answer", "offered"),
    [
        ("451 Try again later", {"Try now"}),
        ("550 No such user", {"Edit and propose again", "Dismiss"}),
        (DROP_AFTER_STORING, {"It arrived", "Send again", "Leave it"}),
    ],
)
def test_a_setback_of_the_owners_approval_offers_what_they_may_do(rig, smtp, pat, answer, offered):
    smtp.faults += [answer] * 5
    card = rig.decide(rig.proposal(MAIL), "approve")
    while not rig.action(card).needs_person:
        rig.clock.pass_(minutes=5)
        rig.work()
    queue = pat.get("/")
    assert (choices(queue), "/settings" in queue.text) == (offered, False)
    assert pat.form(queue, min(offered)).send().status_code == 200


def test_their_request_cannot_be_cancelled_while_the_owners_approval_stands(rig, pat):
    own = pat.post("/requests", text=MAIL).request.path
    rig.work()
    assert "Cancel request" in read(pat.get(own))
    rig.record(*queries.waiting(rig.service).items, "approve")
    assert not {"Cancel", "Undo"} & set(read(pat.get(own), "//button").split())


def test_a_card_of_their_own_that_has_left_the_grant_shows_only_its_status(app, rig, owner):
    token = delegates_token(rig, decide=["calendar"])
    pat = signed_in_with(app, token)
    own = pat.post("/requests", text=EVENT).request.path
    rig.work()
    [card] = queries.waiting(rig.service).items
    with rig.ledger.write() as tx:
        effect = replace(
            card.effect,
            args={**card.effect.args, "title": "Therapy"},
            terms={**card.effect.terms, "private": True},
        )
        tx.actions.move(card, card.status, OWNER, effect=effect)
    assert "Therapy" in owner.get(own).text
    pages = [pat.get(each) for each in (own, "/", "/requests", f"/actions/{card.id}/edit")]
    pages += [client_for(app, token).get(f"/api/v1/{it}") for it in ("actions", "requests")]
    assert [(each.status_code, "Therapy" in each.text) for each in pages] == [(200, False)] * 6
    assert (choices(pages[0]), "outside your grant" in read(pages[0])) == (set(), True)


def test_the_owner_sees_that_a_delegate_has_changed_only_the_time(rig, owner, pat):
    mail = rig.proposal(MAIL)
    pat.form(f"/actions/{mail.id}/edit", "Save").send(body="Hello", send_at="2027-02-01 09:00")
    assert rig.action(mail).effect.args == mail.effect.args
    assert f"Mail · edited by {NAMED}" in read(owner.get("/"))
