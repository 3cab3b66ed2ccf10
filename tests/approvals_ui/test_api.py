import pytest
from openapi_spec_validator import validate

from tests.support.rig import MAIL, MAIN_JOB
from tests.support.smtp_server import DROP_AFTER_STORING


def test_a_request_is_followed_and_decided(api, rig):
    accepted = api.post("/api/v1/requests", json={"text": MAIL})
    assert (accepted.status_code, accepted.json["status"]) == (202, "queued")
    rig.work()
    [action] = api.get(accepted.location).json["actions"]
    assert action == {
        "id": action["id"],
        "request_id": accepted.json["id"],
        "tool": "send_email",
        "args": {"to": ["bob@example.com"], "cc": [], "bcc": [], "subject": "Hi", "body": "Hello"}
        | {"sender": "", "attachments": [], "draft": False, "no_signature": False},
        "sender": "me@example.org",
        "account": "main",
        "recipients": ["bob@example.com"],
        "card": {
            "title": "Hi",
            "details": [
                {"label": "From", "text": "me@example.org", "was": ""},
                {"label": "To", "text": "bob@example.com", "was": ""},
            ],
            "text": "Hello",
            "quoted": "",
        },
        "status": "pending",
        "revision": 1,
        "warnings": [],
        "message": None,
        "aside": None,
        "asked_by": "owner",
        "edited_by": [],
        "decided_by": None,
        "receipt": None,
        "follows": None,
        "followed_by": None,
        "reverses": None,
        "reversed_by": None,
        "reversal": None,
        "irreversible": None,
        "needs_person": True,
        "send_at": None,
        "due_at": None,
    }

    url = f"/api/v1/actions/{action['id']}"
    edit = {"type": "edit", "revision": 1, "args": {"subject": "Hey"}}
    assert api.post(f"{url}/decision", json=edit).json["status"] == "approved"
    assert api.post(f"{url}/decision", json=edit).json["code"] == "wrong_status"
    rig.work()
    assert api.get(url).json["receipt"]["summary"] == "Sent “Hey” to bob@example.com."
    assert api.get(accepted.location).json["status"] == "done"


def test_undo_settle_cancel_and_retry_are_routes(api, rig, smtp):
    request = rig.ask(MAIL)
    url = f"/api/v1/actions/{request.actions[0].id}"
    api.post(f"{url}/decision", json={"type": "approve", "revision": 1})
    assert api.post(f"{url}/undo", json={"revision": 1}).json["status"] == "pending"
    smtp.faults.append(DROP_AFTER_STORING)
    api.post(f"{url}/decision", json={"type": "approve", "revision": 2})
    rig.work()
    assert (
        api.post(f"{url}/settle", json={"outcome": "done", "revision": 3}).json["status"] == "done"
    )
    assert api.post(f"/api/v1/requests/{request.id}/retry").json["code"] == "wrong_status"
    assert api.post(f"/api/v1/requests/{rig.ask(MAIL).id}/cancel").json["status"] == "cancelled"


def test_a_failed_action_is_proposed_again(api, rig, smtp):
    smtp.faults.append("554 Spam")
    failed = rig.decide(rig.proposal(MAIL), "approve")
    url = f"/api/v1/actions/{failed.id}/propose-again"
    made = api.post(url, json={"revision": 1, "args": {"subject": "Hey"}})
    action = api.get(made.location).json
    assert (made.status_code, action["status"], action["follows"]) == (201, "pending", failed.id)
    assert action["args"]["subject"] == "Hey"
    assert api.post(url, json={"revision": 1}).json["code"] == "already_proposed"


def test_an_idempotency_key_makes_one_request(api):
    for _ in range(2):
        api.post("/api/v1/requests", json={"text": MAIL}, headers={"Idempotency-Key": "k"})
    other = api.post("/api/v1/requests", json={"text": "Hi"}, headers={"Idempotency-Key": "k"})
    assert (other.status_code, other.json["code"]) == (409, "key_reused")
    assert len(api.get("/api/v1/requests").json["items"]) == 1


def test_lists_filter_and_page_without_gaps_while_more_arrives(api, rig):
    made = [rig.ask(MAIL) for _ in range(4)]
    rig.decide(made[1].actions[0], "reject")
    first = api.get("/api/v1/actions?status=pending&limit=2").json
    rig.ask(MAIL)
    second = api.get(f"/api/v1/actions?status=pending&limit=2&cursor={first['next']}").json

    listed = [action["request_id"] for action in first["items"] + second["items"]]
    assert (listed, second["next"]) == ([made[3].id, made[2].id, made[0].id], None)
    for query in ("status=done", f"thread_id={made[1].thread_id}"):
        assert [each["id"] for each in api.get(f"/api/v1/requests?{query}").json["items"]] == [
            made[1].id
        ]


def test_events_carry_the_owners_offset_or_dates(api, rig):
    for action in rig.ask(MAIN_JOB).actions:
        rig.decide(action, "approve")
    (rig.home / "calendar" / "trip.ics").write_text(
        "BEGIN:VCALENDAR\nBEGIN:VEVENT\nUID:t\nSUMMARY:Trip\nDTSTART;VALUE=DATE:20270113\n"
        "END:VEVENT\nEND:VCALENDAR\n"
    )
    events = api.get("/api/v1/events?start=2027-01-12&end=2027-01-14").json["items"]
    assert [(each["start"], each["end"], each["all_day"]) for each in events] == [
        ("2027-01-12T14:00:00+01:00", "2027-01-12T15:00:00+01:00", False),
        ("2027-01-13", "2027-01-14", True),
    ]
    assert api.get("/api/v1/events?start=2027-01-12&end=2027-01-13").json["items"] == events[:1]


@pytest.mark.parametrize(
    ("path", "body", "status", "code", "fields"),
    [
        ("/requests", '{"text": ', 400, "bad_request", []),
        ("/requests", b"\xff\xfe\x00", 400, "bad_request", []),
        ("/requests", "[" * 100_000, 400, "bad_request", []),
        ("/requests", '["text"]', 422, "invalid", []),
        ("/requests", "", 422, "invalid", ["body"]),
        ("/requests", '{"text": 7}', 422, "invalid", ["text"]),
        ("/requests", '{"text": " "}', 422, "invalid", ["text"]),
        ("/requests", '{"text": "\\ud800"}', 422, "invalid", ["text"]),
        ("/requests", '{"text": "Hi", "\\ud800": 1}', 422, "invalid", ["body"]),
        ("/requests", '{"text": "%s"}' % ("x" * 100_001), 422, "invalid", ["text"]),
        ("/requests", "x" * 3_000_000, 413, "too_large", []),
        ("/requests", '{"text": "Hi", "thread": "t"}', 422, "invalid", ["thread"]),
        ("/requests", '{"text": "Hi", "thread_id": "t"}', 404, "not_found", []),
        ("/requests/none", None, 404, "not_found", []),
        ("/requests/%00", None, 404, "not_found", []),
        ("/actions/none/decision", '{"type": "approve", "revision": 1}', 404, "not_found", []),
        ("/actions/none/decision", '{"type": "approve"}', 422, "invalid", ["revision"]),
        (
            "/actions/none/decision",
            '{"type": "approve", "revision": true}',
            422,
            "invalid",
            ["revision"],
        ),
        ("/actions/none/decision", '{"type": "maybe", "revision": 1}', 422, "invalid", ["type"]),
        ("/actions/none/decision", None, 405, "wrong_method", []),
        ("/actions?status=odd", None, 422, "invalid", ["status"]),
        ("/actions?limit=0", None, 422, "invalid", ["limit"]),
        ("/actions?cursor=99999999999999999999", None, 422, "invalid", ["cursor"]),
        ("/events?start=soon", None, 422, "invalid", ["start"]),
        ("/events?start=9999-12-31", None, 422, "invalid", ["start"]),
        ("/events?start=2027-02-01&end=2027-01-01", None, 422, "invalid", ["end"]),
        ("/nowhere", None, 404, "not_found", []),
    ],
    ids=lambda value: str(value)[:30],
)
def test_bad_input_gets_a_problem_document(api, path, body, status, code, fields):
    if body is None:
        response = api.get(f"/api/v1{path}")
    else:
        response = api.post(f"/api/v1{path}", data=body, content_type="application/json")
    assert (response.status_code, response.mimetype) == (status, "application/problem+json")
    assert (response.json["status"], response.json["code"]) == (status, code)
    assert list(response.json["errors"]) == fields


def test_a_decision_that_names_another_tool_is_refused(api, rig):
    action = rig.proposal(MAIL)
    body = {"type": "edit", "revision": 1, "tool": "create_calendar_event", "args": {}}
    assert api.post(f"/api/v1/actions/{action.id}/decision", json=body).status_code == 422
    assert rig.action(action).status == "pending"


def test_the_openapi_document_is_valid_and_covers_every_route(api, app):
    document = api.get("/api/v1/openapi.json").json
    validate(document)
    routes = {rule.rule for rule in app.url_map.iter_rules() if rule.endpoint.startswith("api.")}
    assert set(document["paths"]) == {route.replace("<id>", "{id}") for route in routes}


def test_several_actions_are_approved_together_or_not_at_all(api, rig):
    seen = [{"id": each.id, "revision": each.revision} for each in rig.ask(MAIN_JOB).actions]

    def approve(*actions):
        return api.post("/api/v1/actions/approve", json={"actions": actions})

    assert approve(seen[0], {**seen[1], "revision": 9}).json["code"] == "stale_revision"
    assert approve(seen[0], seen[0]).status_code == approve().status_code == 422
    assert [each["status"] for each in approve(*seen).json["items"]] == ["approved"] * 2


def test_a_mail_set_for_later_says_when_it_is_due(api, rig):
    path = f"/api/v1/actions/{rig.proposal(MAIL).id}"
    assert api.get(path).json["due_at"] is None
    decision = {"type": "approve", "revision": 1, "send_at": "tomorrow at 9am"}
    assert api.post(f"{path}/decision", json=decision).json["due_at"] == "2027-01-07T09:00:00+01:00"
