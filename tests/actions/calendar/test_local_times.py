"""Guests' local times, for an owner in Berlin. It is Wednesday 6 January 2027."""

import pytest

from assistant.accounts.connecting import Unreachable
from tests.support import vcards
from tests.support.rig import codes

CREATE = "create_calendar_event"
LI, BOB = "li@example.com", "bob@example.com"


def know(desk, address, zone, name=""):
    (desk.rig.home / "contacts").mkdir(exist_ok=True)
    card = vcards.card(name or address, address, f"TZ:{zone}")
    (desk.rig.home / "contacts" / f"{name or address}.vcf").write_text(card)


def propose(desk, start="Tuesday 4pm", attendees=(LI,), **args):
    return desk.propose(CREATE, title="Call", start_time=start, attendees=attendees, **args)


def local(desk, action):
    return {label: text for label, text in desk.card(action).items() if label.startswith("In ")}


def texts(smtp):
    return [mail.get_body(["plain"]).get_content() for mail in smtp.mails]


@pytest.mark.parametrize(
    ("zone", "place", "hours", "warned"),
    [
        ("Asia/Shanghai", "Shanghai", "23:00 – Wednesday 13 January 2027, 00:00", ["guest_night"]),
        ("-0800", "UTC-08:00", "07:00–08:00", []),
        ("-10:00", "UTC-10:00", "05:00–06:00", ["guest_night"]),
        ("-05:00; EST; Raleigh/North America", "New York", "10:00–11:00", []),
    ],
)
def test_a_card_gives_the_time_there_and_warns_of_the_night(desk, zone, place, hours, warned):
    know(desk, LI, zone)
    action = propose(desk)
    assert local(desk, action) == {f"In {place}": f"Tuesday 12 January 2027, {hours}, for {LI}"}
    assert codes(action) == warned


@pytest.mark.parametrize(
    "zones", [["Europe/Paris"], ["IST"], ["on the road"], ["Asia/Tokyo", "America/Lima"]]
)
def test_nothing_is_said_of_a_zone_that_is_the_owners_or_in_doubt(desk, zones):
    for number, zone in enumerate(zones):
        know(desk, LI, zone, f"Li {number}")
    assert local(desk, propose(desk)) == {}


def test_a_letter_to_several_names_nobodys_city(desk, smtp):
    know(desk, LI, "Asia/Shanghai"), know(desk, BOB, "America/New_York")
    assert desk.rig.decide(propose(desk, "Tuesday 2pm", [LI, BOB]), "approve").status == "done"
    [text] = texts(smtp)
    assert "21:00–22:00 (UTC+08:00)" in text
    assert "08:00–09:00 (UTC-05:00)" in text
    assert "Shanghai" not in text


@pytest.mark.parametrize("away", ["at the proposal", "at the approval"])
def test_an_address_book_that_is_away_stops_nothing(desk, smtp, monkeypatch, away):
    def read(self):
        raise Unreachable("Away.")

    know(desk, LI, "Asia/Shanghai")
    with monkeypatch.context() as patch:
        action = None if away == "at the proposal" else propose(desk)
        patch.setattr(type(desk.rig.service.accounts.contacts), "read", read)
        if action:
            assert desk.rig.decide(action, "approve").status == "done"
        else:
            action = propose(desk)
    if away == "at the proposal":
        assert desk.rig.decide(action, "approve").status == "done"
    assert ["Shanghai" in text for text in texts(smtp)] == [away == "at the approval"]
