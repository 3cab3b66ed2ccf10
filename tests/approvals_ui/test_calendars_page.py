import pytest

from tests.approvals_ui.test_settings_page import app, saved  # noqa: F401
from tests.support.ics_samples import meeting
from tests.support.rig import TOKEN
from tests.support.visitor import parsed

PAGE = "/settings/calendars"
ODD = 'Kids, "school" & <b>'


@pytest.fixture(autouse=True)
def calendars(rig):
    for uid, name in (("a", "Work"), ("b", ODD)):
        (rig.home / "calendar" / name).mkdir(parents=True)
        (rig.home / "calendar" / name / "a.ics").write_bytes(meeting(uid))


def ticked(owner, name):
    return parsed(owner.get(PAGE)).xpath("//input[@name = $x][@checked]/@value", x=name)


def test_the_choice_applies_at_once(owner):
    assert PAGE in owner.get("/settings").text
    assert ticked(owner, "default") == ["Calendar"]
    assert ticked(owner, "busy") == ["Calendar", ODD, "Work"]

    assert "Saved." in owner.form(PAGE, "Save").send(default="Work", busy=["Calendar", "Work"]).text
    assert (saved().calendar, saved().free_calendars) == ("Work", (ODD,))
    assert (ticked(owner, "default"), ticked(owner, "busy")) == (["Work"], ["Calendar", "Work"])
    bearer = {"Authorization": f"Bearer {TOKEN}"}
    events = owner.client.get("/api/v1/events?start=2027-03-01", headers=bearer).json["items"]
    assert {each["calendar"]: each["busy"] for each in events} == {"Work": True, ODD: False}


def test_a_form_from_before_a_calendar_came_saves_nothing(owner, rig):
    form = owner.form(PAGE, "Save")
    (rig.home / "calendar" / "New").mkdir()
    page = form.send(default="Work")
    assert (page.status_code, saved().calendar) == (409, None)
    assert "calendars have changed" in page.text


def test_a_choice_that_the_environment_overrides_is_not_called_saved(owner, monkeypatch):
    monkeypatch.setenv("COUNTERSIGN_CALENDAR", "Calendar")
    page = owner.form(PAGE, "Save").send(default="Work", busy=[])
    assert "COUNTERSIGN_CALENDAR is set in" in page.text
    assert saved().free_calendars == ()
    assert "Saved." in owner.form(PAGE, "Save").send(default="Calendar", busy=[]).text


@pytest.mark.parametrize("name", [" Spaced ", "Two\nlines", "${HOME} #1 'Straße' \\n"])
def test_any_name_can_be_chosen(owner, rig, name):
    before = set(ticked(owner, "busy"))
    (rig.home / "calendar" / name).mkdir()
    [shown] = set(ticked(owner, "busy")) - before
    sent = shown.replace("\n", "\r\n")  # as a browser does
    form = owner.form(PAGE, "Save")
    assert "Saved." in form.send(default=sent, busy=[*before], shown=[*before, sent]).text
    assert (ticked(owner, "default"), set(ticked(owner, "busy"))) == ([shown], before)
