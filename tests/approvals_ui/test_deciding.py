import pytest
from lxml import html

from assistant.service.decisions import decide
from tests.support.plans import EVENT, MAIL, QUESTION, plan
from tests.support.rig import OWNER


def statuses(rig, *actions):
    return [rig.action(action).status for action in actions]


def approve_all(owner, page, action):
    """Send the plan's form as a browser would."""
    tree, form = html.fromstring(page.text), f"{action.request_id}-all"
    seen = tree.xpath("//input[@form=$form]/@value", form=form)
    return owner.post(tree.get_element_by_id(form).action, type="approve", seen=seen)


def test_approve_all_covers_the_cards_on_screen_and_no_question(owner, rig):
    mail, event, question = plan(rig, MAIL, EVENT, QUESTION)
    [other] = plan(rig, MAIL)
    page = owner.get("/")
    order = html.fromstring(page.text).xpath("//article/@id")
    assert order == [other.id, event.id, mail.id, question.id]
    assert approve_all(owner, page, mail).request.path == "/"
    assert statuses(rig, mail, event, question, other) == ["approved"] * 2 + ["pending"] * 2


def test_a_stale_plan_approves_nothing_and_is_shown_as_it_is(owner, rig):
    event, mail = plan(rig, EVENT, MAIL)
    page = owner.get("/")
    rig.record(event, "reject", message="Not on a Tuesday")
    page = approve_all(owner, page, mail)
    assert (page.status_code, statuses(rig, mail)) == (409, ["pending"])
    assert "Not on a Tuesday" in page.text


def test_a_stale_selection_keeps_its_reason(owner, rig):
    [mail] = plan(rig, MAIL)
    page = owner.post("/decisions", type="reject", seen=f"{mail.id}:7", message="Too soon")
    assert (page.status_code, statuses(rig, mail)) == (409, ["pending"])
    assert 'value="Too soon"' in page.text


@pytest.mark.parametrize(
    ("seen", "status", "words"),
    [
        ([], 400, "No card is selected"),
        ("act_1", 400, "no revision"),
        ("act_1:1", 404, "no action"),
    ],
)
def test_a_selection_of_nothing_is_explained(owner, seen, status, words):
    page = owner.post("/decisions", type="approve", seen=seen)
    assert (page.status_code, words in page.text) == (status, True)


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"type": "revise", "message": " "}, "Say what should change"),
        ({"type": "later", "send_at": ""}, "Say when to send it"),
        ({"type": "later", "send_at": "2020-01-01 09:00"}, "has passed"),
    ],
)
def test_a_note_or_a_time_that_will_not_do_decides_nothing(owner, rig, fields, words):
    [mail] = plan(rig, MAIL)
    page = owner.post(f"/actions/{mail.id}/decision", revision=1, **fields)
    assert (page.status_code, statuses(rig, mail)) == (422, ["pending"])
    [panel] = html.fromstring(page.text).xpath("//details[@open]")
    assert words in panel.text_content()
    assert panel.xpath("string(.//input[@name='send_at']/@value)") == fields.get("send_at", "")


def test_a_mail_that_fails_after_its_approval_shows_on_the_queue(owner, rig, smtp):
    smtp.faults.append("550 No")
    rig.decide(rig.proposal('Email bob@example.com with subject "Hi" and body "Hello"'), "approve")
    assert (
        "Failed" in html.fromstring(owner.get("/").text).get_element_by_id("queue").text_content()
    )


@pytest.mark.parametrize(
    ("back", "location"),
    [("/requests?q=a", "/requests?q=a"), ("//example.net", "/"), ("/\\example.net", "/")],
)
def test_choosing_a_theme_stays_on_this_site(owner, back, location):
    page = owner.post("/theme", theme="dark", back=back)
    assert page.history[0].location == location
    assert 'data-theme="dark"' in page.text


def test_a_stale_edit_keeps_only_the_fields_that_were_touched(owner, rig):
    def save(page, **typed):
        [form] = html.fromstring(page.text).xpath("//form[contains(@class, 'card')]")
        return owner.post(form.action, **dict(form.form_values()) | typed, type="edit")

    [event] = plan(rig, EVENT)
    page = owner.get(f"/actions/{event.id}/edit")
    day = {"start_time": "2027-01-13 14:00", "end_time": "2027-01-13 15:00"}
    moved = rig.record(event, "edit", args=day)
    decide.undo(rig.service, moved.id, moved.revision, OWNER)

    page = save(page, title="Retro")
    assert page.status_code == 409
    assert "This card has changed" in page.text
    save(page)
    args = rig.action(event).effect.args
    assert (args["title"], args["start_time"][:10]) == ("Retro", "2027-01-13")


def test_sending_later_is_confirmed_with_the_time(owner, rig):
    [mail] = plan(rig, MAIL)
    path = f"/actions/{mail.id}/decision?next="
    page = owner.post(path, type="later", revision=1, send_at="2027-01-12 09:30")
    [toast] = html.fromstring(page.text).find_class("passing")
    assert "12 Jan" in toast.text
    assert "09:30" in toast.text
