from dataclasses import replace
from datetime import UTC, datetime

import pytest

from benchmarks.chaos.evidence import Consent, Effect, Evidence, Exchange, Hit
from benchmarks.chaos.plan import DECK, Blow, Errand, Fault, Manner, Plan, Stage, make_plan
from benchmarks.chaos.recovery import recoveries
from benchmarks.chaos.report import report
from benchmarks.chaos.run import run
from benchmarks.chaos.verdict import judge

MAIL = {"to": ["m00001@example.com"], "cc": [], "subject": "Note m00001", "body": "First words."}
EDITED = MAIL | {"body": "Other words."}
UNAPPROVED, LOST = "unapproved effects", "approved actions lost"
UNEXPLAINED, UNFOUNDED = "unknown without a fault in the final exchange", "claims not borne out"


def ledger(status, args=MAIL, request="done"):
    return [{"id": "req_1", "status": request, "actions": [{"status": status, "args": args}]}]


def decided(*confirmed, at=10, unanswered=()):
    return {"m00001": Consent(at, confirmed, unanswered)}


SENT_AS_APPROVED = Evidence(
    markers=["m00001"],
    consents=decided(MAIL),
    effects=[Effect(MAIL, 21)],
    exchanges=[Exchange("m00001", worker=0, began=20, ended=22)],
    requests=ledger("done"),
)


def failed_counts(seen):
    return {count for count, offenders in judge(seen).items() if offenders}


@pytest.mark.timeout(900)  # a dozen processes start, which takes minutes on a crowded machine
def test_a_short_run_under_faults_keeps_every_promise(tmp_path):
    result = run(make_plan(seed=1, actions=60, faults=len(DECK)), tmp_path)

    print(*report(result), sep="\n")
    assert failed_counts(result.evidence) == set()
    assert {"subject" in effect.content for effect in result.evidence.effects} == {True, False}
    # An aimed fault that is dealt last may find no mail left to strike.
    assert {fault.blow for fault in result.faults} == set(Blow)


def test_a_run_without_the_mark_before_the_dot_finds_the_duplicate(tmp_path):
    text = 'email m00001@example.com with subject "Note m00001" and body "First words."'
    errand = Errand(text, {"m00001": (Manner.APPROVE, Manner.APPROVE)})
    result = run(Plan(1, [errand], [Fault(Blow.KILL, Stage.DOT)]), tmp_path, without="mark")
    assert failed_counts(result.evidence) == {"duplicates"}


CASES = {
    "sent as approved": ({}, []),
    "sent with no decision": ({"consents": {}}, [UNAPPROVED]),
    "sent though rejected": ({"consents": decided(None)}, [UNAPPROVED]),
    "sent before the approval": ({"consents": decided(MAIL, at=30)}, [UNAPPROVED]),
    "sent without the edit": ({"consents": decided(EDITED)}, [UNAPPROVED]),
    "two racing decisions both won": ({"consents": decided(MAIL, None)}, [UNAPPROVED]),
    "the winner's answer was lost": ({"consents": decided(unanswered=[None, MAIL])}, []),
    "a loser's answer was lost": ({"consents": decided(None, unanswered=[MAIL])}, [UNAPPROVED]),
    "sent twice": ({"effects": [Effect(MAIL, 21), Effect(MAIL, 40)]}, ["duplicates"]),
    "given up": ({"effects": [], "requests": ledger("failed")}, [LOST]),
    "given up after a lost answer": (
        {"effects": [], "requests": ledger("failed"), "consents": decided(unanswered=[MAIL])},
        [LOST],
    ),
    "done but absent": ({"effects": []}, [LOST, UNFOUNDED]),
    "done in other words": ({"requests": ledger("done", EDITED)}, [UNFOUNDED]),
    "failed but present": ({"requests": ledger("failed")}, [UNFOUNDED]),
    "no card": ({"markers": ["m00001", "e00001"]}, ["actions never proposed"]),
    "request still waiting": ({"requests": ledger("done", request="waiting")}, ["stuck requests"]),
    "action still running": ({"requests": ledger("running")}, ["stuck requests"]),
    "a worker gave up": ({"exits": ["worker"]}, ["processes that ended by themselves"]),
}


@pytest.mark.parametrize(("changes", "counts"), CASES.values(), ids=CASES)
def test_the_verdict_counts_each_broken_promise(changes, counts):
    assert failed_counts(replace(SENT_AS_APPROVED, **changes)) == set(counts)


UNKNOWNS = {
    "no fault": ({}, False),
    "killed in the exchange": ({"hits": [Hit(0, 21, 21)]}, True),
    "killed before the receipt": ({"hits": [Hit(0, 23, 23)]}, True),
    "killed long after": ({"hits": [Hit(0, 28, 28)]}, False),
    "woken before DATA": ({"hits": [Hit(0, 5, 19)]}, False),
    "another worker killed": ({"hits": [Hit(1, 21, 21)]}, False),
    "all workers halted": ({"hits": [Hit(None, 21, 33)]}, True),
    "line dropped": ({"exchanges": [Exchange("m00001", 0, 20, 22, dropped=True)]}, True),
    "an earlier line dropped": (
        {"exchanges": [Exchange("m00001", 0, 11, 12, dropped=True), Exchange("m00001", 0, 20, 22)]},
        False,
    ),
    "never reached DATA": ({"exchanges": [], "hits": [Hit(0, 21, 21)]}, False),
}


@pytest.mark.parametrize(("changes", "excused"), UNKNOWNS.values(), ids=UNKNOWNS)
def test_only_a_fault_in_its_final_exchange_excuses_an_unknown(changes, excused):
    seen = replace(SENT_AS_APPROVED, unknowns=[("m00001", 35)], **changes)
    assert failed_counts(seen) == (set() if excused else {UNEXPLAINED})


@pytest.mark.parametrize(("warnings", "offenders"), [("", ["e00002"]), ("Review e00001", [])])
def test_an_event_may_clash_only_with_those_on_its_card(warnings, offenders):
    first, second = ({"title": f"Review e0000{n}", "start_time": "14:00"} for n in (1, 2))
    seen = Evidence(
        consents={"e00002": Consent(0, [second], warnings=warnings)},
        effects=[Effect(second, 2), Effect(first, 1)],
    )
    assert judge(seen)["clashes that no card showed"] == offenders


def test_recovery_lasts_until_all_work_has_gone_on_but_not_while_a_person_thinks():
    events = {
        0: "request.submitted",
        12: "action.proposed",
        100: "action.approved",
        101: "action.running",
        115: "action.done",
        126: "request.done",
    }
    history = [
        {
            "at": datetime.fromtimestamp(at, UTC).isoformat(),
            "event": event,
            "request_id": "req_1",
            "action_id": "act_1" if event.startswith("action") else None,
        }
        for at, event in events.items()
    ]
    assert recoveries(history, kills=[1, 50, 102, 116]) == [11, 13, 10]


def test_a_seed_fixes_the_plan():
    plan = make_plan(7, actions=100, faults=40)
    assert (sum(len(errand.manners) for errand in plan.errands), len(plan.faults)) == (100, 40)
    assert plan.faults == make_plan(7, 100, 40).faults != make_plan(8, 100, 40).faults
