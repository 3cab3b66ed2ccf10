"""The edit form and a mail's time, posted as a browser without scripts would."""

import pytest
from lxml import html

from assistant.service.decisions import decide
from tests.support.plans import EVENT, MAIL, plan
from tests.support.rig import OWNER

FRIDAY = "2027-01-08T08:00:00+00:00"


def press(owner, page, label, typed=None):
    """Fill in the form of this button, and press it."""
    [button] = html.fromstring(page.text).xpath("//button[normalize-space()=$it]", it=label)
    [form] = button.iterancestors("form")
    for area in form.iter("textarea"):
        area.value = area.value.removeprefix("\n")  # as a browser does
    for name, value in (typed or {}).items():
        field, *_ = form.xpath(".//*[@name=$name]", name=name)
        setattr(field, "checked" if isinstance(value, bool) else "value", value)
    posted = {button.get("name"): [button.get("value")]} if button.get("name") else {}
    lent = form.xpath("//input[@form=$id][@type='hidden']", id=form.get("id", ""))
    for name, value in [*form.form_values(), *((each.name, each.value) for each in lent)]:
        posted.setdefault(name, []).append(value)
    path = button.get("formaction", form.action)
    return owner.client.post(path, data=posted, follow_redirects=True)


def editing(owner, action):
    return owner.get(f"/actions/{action.id}/edit")


def values(page):
    return dict(html.fromstring(page.text).get_element_by_id("edit").form_values()[::-1])


def span(rig, action):
    args = rig.action(action).effect.args
    return args["start_time"], args["end_time"]


@pytest.fixture
def undone(rig):
    [mail] = plan(rig, MAIL)
    later = rig.record(mail, "approve", send_at="2027-01-08T09:00:30")
    return decide.undo(rig.service, mail.id, later.revision, OWNER)


@pytest.mark.parametrize(
    "typed", [{"send_at": "Friday at 9am"}, {"send_at.day": "2027-01-08", "send_at.time": "09:00"}]
)
@pytest.mark.parametrize("buttons", [["Approve"], ["Edit", "Save and approve"]])
def test_a_time_typed_on_a_card_goes_along_with_either_button(owner, rig, typed, buttons):
    [mail] = plan(rig, MAIL)
    page = press(owner, owner.get("/"), buttons[0], typed)
    for label in buttons[1:]:
        press(owner, page, label, {"subject": "New"})
    assert (rig.action(mail).later, rig.action(mail).due_at.isoformat()) == (True, FRIDAY)


@pytest.mark.parametrize(
    "buttons", [["Approve"], ["Approve for then"], ["Edit", "Save", "Approve"]]
)
def test_the_time_of_an_undone_mail_is_shown_and_kept_to_the_second(owner, rig, undone, buttons):
    page = owner.get("/")
    assert "Friday 8 January 2027, 09:00" in page.text
    for label in buttons:
        page = press(owner, page, label)
    assert rig.action(undone).due_at == undone.send_at


def test_leaving_the_edit_form_keeps_the_time_that_was_typed_on_the_card(owner, rig):
    [mail] = plan(rig, MAIL)
    press(owner, owner.get("/"), "Edit", {"send_at": "Friday at 9am"})
    press(owner, owner.get("/"), "Approve")
    assert rig.action(mail).due_at.isoformat() == FRIDAY


def test_a_time_that_cannot_be_read_comes_along_to_the_edit_form_and_stops_it(owner, rig):
    [mail] = plan(rig, MAIL)
    page = press(owner, owner.get("/"), "Edit", {"send_at": "Fryday"})
    page = press(owner, page, "Save and approve")
    assert (values(page)["send_at"], rig.action(mail).status) == ("Fryday", "pending")


def test_half_a_time_approves_nothing(owner, rig):
    [mail] = plan(rig, MAIL)
    page = press(owner, owner.get("/"), "Approve", {"send_at.day": "2027-01-08"})
    assert (page.status_code, rig.action(mail).status) == (422, "pending")
    assert "has no time of day" in page.text
    press(owner, page, "Approve", {"send_at.time": "09:00"})
    assert rig.action(mail).due_at.isoformat() == FRIDAY


@pytest.mark.parametrize(
    ("on_card", "label", "typed"),
    [
        (True, "Send now", {}),
        (False, "Save and approve", {"send_now": True}),
        (False, "Save and approve", {"send_at.day": "", "send_at.time": ""}),
    ],
)
def test_the_time_can_be_dropped(owner, rig, undone, on_card, label, typed):
    press(owner, owner.get("/") if on_card else editing(owner, undone), label, typed)
    rig.work()
    assert rig.action(undone).status == "done"


@pytest.mark.parametrize("label", ["Approve", "Approve all", "Save and approve"])
def test_a_page_that_did_not_say_that_the_time_has_passed_sends_nothing(owner, rig, label):
    mail, *_ = plan(rig, MAIL, *[EVENT] * (label == "Approve all"))
    rig.record(mail, "save", send_at="in 5 minutes")
    page = editing(owner, mail) if label == "Save and approve" else owner.get("/")
    rig.clock.pass_(minutes=5)
    page = press(owner, page, label)
    assert (page.status_code, rig.action(mail).status) == (422, "pending")
    assert "If you approve it, it goes at once." in page.text
    press(owner, page, label)
    assert rig.action(mail).is_due(rig.clock.now)


def test_a_link_fills_in_nothing_but_the_time(owner, rig):
    [mail] = plan(rig, MAIL)
    shown = values(owner.get(f"/actions/{mail.id}/edit?send_at=noon&to=x@example.net"))
    assert (shown["send_at"], shown["to"]) == ("noon", "bob@example.com")


def test_an_end_that_is_posted_unchanged_moves_with_the_start(owner, rig):
    [event] = plan(rig, EVENT)
    press(owner, editing(owner, event), "Save and approve", {"start_time.time": "10:00"})
    rig.work()
    assert [f"{it.start:%H:%M}-{it.end:%H:%M}" for it in rig.events()] == ["10:00-11:00"]


def test_an_end_that_is_set_back_after_a_fault_stays_there(owner, rig):
    [event] = plan(rig, EVENT)
    typed = {"start_time.time": "10:00", "end_time.time": "09:00"}
    page = press(owner, editing(owner, event), "Save", typed)
    press(owner, page, "Save", {"end_time.time": "15:00"})
    assert span(rig, event) == ("2027-01-12T10:00:00+01:00", "2027-01-12T15:00:00+01:00")


@pytest.mark.parametrize(
    "times",
    [
        {"start_time": "2027-10-31T02:10:30+01:00", "end_time": "2027-10-31T02:40:15+01:00"},
        {"all_day": True, "start_time": "2027-01-12", "end_time": "2027-01-15"},
    ],
)
def test_times_that_are_left_alone_come_back_exactly(owner, rig, times):
    [event] = plan(rig, EVENT | times)
    press(owner, editing(owner, event), "Save", {"title": "Retro"})
    assert rig.action(event).effect.args == event.effect.args | {"title": "Retro"}


def test_an_all_day_event_is_picked_by_its_last_day(owner, rig):
    [event] = plan(rig, EVENT | {"end_time": "2027-01-13 00:00"})
    typed = {"all_day": True, "end_time.day": "2027-01-14"}
    press(owner, editing(owner, event), "Save", typed)
    assert span(rig, event) == ("2027-01-12", "2027-01-15")
    page = editing(owner, event)
    assert values(page)["end_time.day"] == "2027-01-14"
    press(owner, page, "Save", {"end_time.day": "2027-01-13"})
    assert span(rig, event) == ("2027-01-12", "2027-01-14")


def test_each_fault_stands_beside_its_field_with_what_was_typed(owner, rig):
    [event] = plan(rig, EVENT)
    typed = {"title": "", "end_time.time": "13:00", "attendees": "Xavier", "location": "Roof"}
    page = press(owner, editing(owner, event), "Save and approve", typed)
    faults = html.fromstring(page.text).xpath("//p[@class='error']/@id")
    assert faults == ["title-note", "end_time-note", "attendees-note"]
    assert values(page).items() >= typed.items()


def test_a_fault_that_belongs_to_no_field_is_shown(owner, rig):
    rig.decide(*plan(rig, EVENT), "approve")
    call = {"tool": "update_calendar_event", "event_id": rig.events()[0].id, "title": "Retro"}
    [change] = plan(rig, call)
    page = press(owner, editing(owner, change), "Save", {"title": "Review"})
    assert (page.status_code, "This changes nothing." in page.text) == (422, True)


def test_the_api_saves_an_edit_with_a_time_and_a_plain_approval_keeps_it(api, rig):
    [mail] = plan(rig, MAIL)
    path = f"/api/v1/actions/{mail.id}/decision"
    edit = {"type": "save", "revision": 1, "args": {"subject": "New"}, "send_at": "Friday at 9am"}
    saved = api.post(path, json=edit).json
    assert (saved["status"], saved["send_at"]) == ("pending", "2027-01-08T09:00:00+01:00")
    approved = api.post(path, json={"type": "approve", "revision": 2, "send_at": None}).json
    assert approved["due_at"] == saved["send_at"]


@pytest.mark.parametrize(
    ("call", "name"),
    [
        ({"tool": "schedule_routine", "text": "Sum up the week", "at": FRIDAY}, "at"),
        (
            {"tool": "follow_up", "awaiting": "bob@example.com", "deadline": FRIDAY, "body": "?"},
            "deadline",
        ),
    ],
)
def test_the_times_of_other_cards_are_picked_too(owner, rig, call, name):
    [action] = plan(rig, call)
    press(owner, editing(owner, action), "Save", {f"{name}.time": "11:30"})
    assert rig.action(action).effect.args[name] == "2027-01-08T11:30:00+01:00"
