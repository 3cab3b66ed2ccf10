"""The API searches as the assistant does."""

from tests.support.ics_samples import ics
from tests.support.inbox import deliver, received


def test_mail_is_searched_with_operators_and_by_the_owners_days(rig, api):
    late = deliver(rig, received(From="ann@example.com", Date="4 Jan 2027 23:30 +0000"))
    deliver(rig, received("Ask ann", Date="2 Jan 2027 09:00 +0000"))
    for query in ("q=from:ann", "since=2027-01-05&before=2027-01-06", "q=on:2027-01-05"):
        assert [each["id"] for each in api.get(f"/api/v1/messages?{query}").json["items"]] == [late]
    lacking = api.get("/api/v1/messages?q=larger:5M")
    assert (lacking.status_code, list(lacking.json["errors"])) == (422, ["q"])


def test_a_name_finds_that_persons_events_and_accents_do_not_count(rig, api):
    deliver(rig, received(From="Ann Lee <al@example.com>"))
    (rig.home / "calendar").mkdir(exist_ok=True)
    (rig.home / "calendar" / "a.ics").write_bytes(
        ics(
            "UID:a\nSUMMARY:Planning\nDTSTART:20270107T100000Z",
            "UID:b\nSUMMARY:Café\nDTSTART:20270107T120000Z\nATTENDEE:mailto:al@example.com",
        )
    )
    for word, title in [("ann", "Café"), ("cafe", "Café"), ("plan", "Planning")]:
        found = api.get(f"/api/v1/events?q={word}").json["items"]
        assert [each["title"] for each in found] == [title]
