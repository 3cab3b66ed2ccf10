import re
from html import unescape
from zoneinfo import ZoneInfo

import pytest

from assistant.actions.tools.arguments import Schema, check_storable
from assistant.errors import Invalid
from countersign.cli.terminal import card
from tests.support.model_server import call
from tests.support.rig import TOKEN, refused
from tests.support.showcase import app_of
from tests.support.toolbox import script
from tests.support.visitor import Visitor

PROPOSED = {"message": "<b>Hi</b>\u202e, " + "long " * 400 + "end", "copies": 2, "unlisted": [{}]}


@pytest.fixture
def rig(equipped, notes, model):
    script(model, call("notes__save", **PROPOSED), finishes=False)
    return equipped(["notes.*"], notes.table("notes"))


def signed_in(rig):
    owner = Visitor(app_of(rig))
    owner.post("/sign-in", token=TOKEN)
    return owner


def test_a_card_shows_every_argument_whole_and_as_text(rig):
    action = rig.proposal("Save it")
    page = signed_in(rig).get("/").text
    assert "<b>Hi" not in page
    for shown in (unescape(page), card(rig.service, action)):
        assert PROPOSED["message"].replace("\u202e", "\\u{202e}") in shown
        assert "[{}]" in shown


def test_the_form_comes_from_the_schema_and_what_is_typed_gets_its_type(rig, notes, model):
    action, owner = rig.proposal("Save it"), signed_in(rig)
    form = owner.get(f"/actions/{action.id}/edit").text
    assert re.findall(r'<select[^>]* name="(.+?)"', form) == ["args.type", "args.pinned"]

    def post(**typed):
        fields = {f"args.{name}": text for name, text in typed.items()}
        return owner.post(f"/actions/{action.id}/decision", type="edit", revision=1, **fields)

    refused = post(copies="many", message="Kept")
    assert refused.status_code == 422
    assert "is not of type" in refused.text
    assert "Kept" in refused.text

    post(message="1\r\n2", type="task", copies="", tags='["a"]', pinned="true")
    model.script(clerk=["Saved."], supervisor=["Saved."])
    rig.work()
    saved = {"message": "1\n2", "type": "task", "copies": 1, "tags": ["a"], "pinned": True}
    assert notes.calls == [("save", saved)]
    assert "Saved 1\n2" in owner.get(f"/threads/{action.thread_id}").text


def test_an_edit_through_the_api_is_merged_and_checked_without_the_server(rig, equipped):
    action = rig.proposal("Save it")
    api = app_of(equipped([])).test_client()
    api.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"

    def edit(**args):
        body = {"type": "edit", "revision": 1, "args": args}
        return api.post(f"/api/v1/actions/{action.id}/decision", json=body)

    for bad in ({"copies": [1]}, {"type": "poem"}, {"mesage": "Hi"}, {"message": None}):
        assert edit(**bad).status_code == 422
    assert edit(copies=3).json["args"] == PROPOSED | {"copies": 3}
    assert 'status="approved",tool="notes.save"} 1' in api.get("/metrics").text


@pytest.mark.parametrize("value", [float("nan"), "\ud800", "x" * 100_001], ids=type)
def test_arguments_that_cannot_be_stored_are_refused(value):
    with pytest.raises(Invalid):
        check_storable({"value": value})


def test_a_schema_cannot_make_us_fetch_an_address(engine):
    with refused("bad_schema"):
        Schema({"properties": {"a": {"$ref": f"{engine.url}/schema"}}}).check({"a": 1})
    assert engine.received == []


@pytest.mark.parametrize("odd", [{"type": "string", "enum": None}, {"anyOf": None}, {"$ref": {}}])
def test_a_fault_in_an_unused_part_of_a_schema_does_not_break_the_form(odd):
    schema = Schema({"$defs": None, "properties": {"used": {"type": "string"}, "odd": odd}})
    schema.check({"used": "Hi"})
    assert [field.text for field in schema.form({"used": "Hi"}, ZoneInfo("UTC"))] == ["Hi", ""]
