"""A new kind of action is one module and one line of the team."""

import sys

import pytest
from lxml import html

from assistant import actions
from assistant.actions.kind import KINDS
from tests.support import trial
from tests.support.model_server import call
from tests.support.rig import TOKEN, codes
from tests.support.showcase import app_of
from tests.support.teams import offered, open_team  # noqa: F401
from tests.support.visitor import Visitor


@pytest.fixture
def rig(open_team, model):
    actions.register(trial)
    model.script(supervisor=[call("add_note", text="Buy milk"), "Fine."])
    yield open_team('[agents.supervisor]\ntools = ["add_note"]')
    del KINDS["add_note"], sys.modules[f"{trial.__name__}.add_note"]


@pytest.fixture
def owner(rig):
    visitor = Visitor(app_of(rig))
    visitor.post("/sign-in", token=TOKEN)
    return visitor


def test_it_is_offered_shown_edited_approved_and_carried_out(rig, owner, model, tmp_path):
    note = rig.proposal("Note that I need milk")
    assert "add_note" in offered(model, "supervisor")
    assert not (tmp_path / "notes.txt").exists()

    card = html.fromstring(owner.get(f"/actions/{note.id}").text).get_element_by_id(note.id)
    [heading] = card.find_class("noun")
    icons = owner.client.application.jinja_env.get_template("icons.html").module
    assert heading.text_content().strip() == "Note"
    assert heading.xpath(".//@d") == html.fromstring(icons.icon("file")).xpath(".//@d")

    [form] = html.fromstring(owner.get(f"/actions/{note.id}/edit").text).xpath(
        ".//form[.//*[@name='text']]"
    )
    assert "Wording" in form.text_content()
    owner.post(form.action, **{**dict(form.form_values()), "type": "edit", "text": "Buy oat milk"})
    rig.work()
    note = rig.action(note)
    assert (note.status, codes(note)) == ("done", ["shared"])
    assert (tmp_path / "notes.txt").read_text() == "Buy oat milk\n"
    assert "Noted “Buy oat milk”." in model.last("supervisor")


def test_a_rule_can_block_it(rig, owner, tmp_path):
    form = html.fromstring(owner.get("/settings/rules/new/block").text)
    [tool] = form.xpath("//label[normalize-space()='Notes']/input/@value")
    assert "Blocks notes" in owner.post("/settings/rules/new/block", name="None", tools=tool).text
    note = rig.proposal("Note that I need milk")
    assert (note.status, note.reason) == ("rejected", "blocked")
    assert not (tmp_path / "notes.txt").exists()
