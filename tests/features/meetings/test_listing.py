"""Open offers on the page and in the terminal."""

import json

from typer.testing import CliRunner

from countersign.cli import app
from tests.support.offers import picks
from tests.support.rig import TOKEN
from tests.support.showcase import app_of
from tests.support.visitor import Visitor


def test_the_page_lists_books_and_calls_off(host):
    host.send(title="<Kick-off>")
    host.answer("<b>Tuesday</b>", picks(2))
    owner, offer_id = Visitor(app_of(host.rig)), host.offer.id
    owner.post("/sign-in", token=TOKEN)
    shown = owner.get("/follow-ups").text
    for text in ("&lt;Kick-off&gt;", "&lt;b&gt;Tuesday", "Booking proposed", "Book Wed 13 Jan"):
        assert text in shown
    assert "&lt;b&gt;Tuesday" in owner.get("/").text
    assert owner.post("/follow-ups/book", id=offer_id, number="4").status_code == 422
    assert owner.post("/follow-ups/call-off", id="nothing").status_code == 404

    card = owner.post("/follow-ups/book", id=offer_id, number="3").text
    assert "Wednesday 13 January 2027, 09:00–10:00" in card
    assert [each.effect.args["start_time"] for each in host.cards] == ["2027-01-13T09:00:00+01:00"]
    assert "Called off" in owner.post("/follow-ups/call-off", id=offer_id).text
    host.look()
    assert (host.cards, host.holds) == ([], [])


def test_an_offer_cannot_be_set_for_later(host):
    host.card()
    owner = Visitor(app_of(host.rig))
    queue = owner.post("/sign-in", token=TOKEN).text
    assert ("Holds lapse" in queue, "Send later" in queue) == (True, False)


def test_the_commands_list_book_and_call_off(host):
    host.send()
    run, offer_id = CliRunner().invoke, host.offer.id
    [listed] = json.loads(run(app, "offers list --json").stdout)["items"]
    assert (listed["status"], [each["held"] for each in listed["times"]]) == ("open", [True] * 3)
    assert run(app, f"offers book {offer_id} 2").stdout.startswith("Booking of “Kick-off”")
    assert f"The booking is {host.cards[0].id}." in run(app, "offers list").stdout
    assert "(cancelled)" in run(app, f"offers cancel {offer_id}").stdout
    assert host.cards == []
