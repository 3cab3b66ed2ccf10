import json
import logging

from prometheus_client.parser import text_string_to_metric_families

from assistant.ledger.leases import WORKER_PREFIX
from assistant.service.reading import queries
from countersign.logs import json_or_plain
from tests.support.rig import MAIL, MAIN_JOB

BANNER = "No worker is running"


def samples(api):
    families = text_string_to_metric_families(api.get("/metrics").text)
    return {(s.name, *s.labels.values()): s.value for each in families for s in each.samples}


def test_readiness_and_the_banner_follow_the_workers_heartbeat(rig, owner, stranger, clock):
    def state():
        return stranger.get("/readyz").status_code, BANNER in owner.get("/").text

    assert state() == (503, True)
    with rig.ledger.hold(f"{WORKER_PREFIX}one"):
        assert state() == (200, False)
        clock.pass_(seconds=11)
        assert state() == (503, True)
    assert stranger.get("/readyz").json["checks"] == {"database": True, "worker": False}
    assert stranger.get("/healthz").status_code == 200


def test_a_database_that_is_away_fails_the_probes_without_telling_strangers_why(rig, stranger):
    rig.ledger.close()
    (rig.home / "countersign.db").write_text("damaged " * 100)
    for path in ("/healthz", "/readyz"):
        response = stranger.get(path)
        assert (response.status_code, "countersign.db" in response.text) == (503, False)


def test_metrics_count_what_the_ledger_holds(api, rig, clock):
    rig.decide(rig.proposal(MAIL), "approve")
    mail = next(action for action in rig.ask(MAIN_JOB).actions if action.tool == "send_email")
    rig.record(mail, "approve")
    clock.pass_(seconds=42)
    assert {name: value for name, value in samples(api).items() if value} == {
        ("countersign_requests", "done"): 1,
        ("countersign_requests", "waiting"): 1,
        ("countersign_actions", "done", "send_email"): 1,
        ("countersign_actions", "approved", "send_email"): 1,
        ("countersign_actions", "pending", "create_calendar_event"): 1,
        ("countersign_action_overdue_seconds",): 42,
    }


def test_a_monitor_may_come_by_any_host_name(api):
    assert api.get("/metrics", headers={"Host": "web:8765"}).status_code == 200


def test_the_export_has_each_proposal_decision_and_receipt(api, owner, rig, monkeypatch):
    monkeypatch.setattr(queries, "HISTORY_AT_ONCE", 2)
    action = rig.decide(rig.proposal(MAIL), "edit", args={"body": "Two\u2028lines"})
    text = api.get("/api/v1/history").text
    submitted, proposed, approved, running, done, finished = map(json.loads, text.splitlines())

    assert (submitted["detail"], finished["event"]) == ({"text": MAIL}, "request.done")
    assert (proposed["by"], proposed["detail"]["args"]["body"]) == ("assistant", "Hello")
    assert {**approved, "detail": approved["detail"]["changes"]} == {
        "seq": 3,
        "at": "2027-01-06T10:00:00+01:00",
        "event": "action.approved",
        "request_id": action.request_id,
        "action_id": action.id,
        "by": "owner",
        "via": "api",
        "detail": {"body": {"from": "Hello", "to": "Two\u2028lines"}},
    }
    assert done["detail"]["receipt"]["summary"] == action.receipt.summary
    later = api.get(f"/api/v1/history?after={running['seq']}").text
    assert later.splitlines() == text.splitlines()[4:]
    assert owner.get("/history.jsonl").text == text


def test_the_log_has_the_ids_and_the_place_of_a_fault_but_not_its_words(rig, caplog, monkeypatch):
    words = "my secret " + "words"

    def fail(*arguments):
        raise ValueError(words)

    caplog.set_level(logging.INFO, "assistant")
    caplog.handler.setFormatter(json_or_plain(plain=False))
    monkeypatch.setattr(type(rig.service.accounts.transport), "send", fail)
    action = rig.decide(rig.proposal(MAIL), "edit", args={"body": words})
    lines = {line["event"]: line for line in map(json.loads, caplog.text.splitlines())}
    for event in ("action.proposed", "action.approved", "action.crashed", "action.failed"):
        assert lines[event].items() >= action.ids.items()
    assert lines["action.crashed"]["exception"].endswith("raise ValueError(words)\nValueError\n")
    assert words not in caplog.text
    assert "bob@" not in caplog.text
