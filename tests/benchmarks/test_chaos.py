from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from benchmarks.chaos import copies
from benchmarks.chaos.evidence import MAILED, Consent, Effect, Evidence, Exchange, Form, Hit, Write
from benchmarks.chaos.plan import Blow, Fault, Plan, Stage, Task, make_plan
from benchmarks.chaos.recovery import recoveries
from benchmarks.chaos.report import report
from benchmarks.chaos.run import run
from benchmarks.chaos.verdict import judge

MAIL = {"to": ["m00001@example.com"], "cc": [], "subject": "Note m00001", "body": "First words."}
EDITED = MAIL | {"body": "Other words."}
UNAPPROVED, LOST = "unapproved effects", "approved actions lost"
UNEXPLAINED, UNFOUNDED = "unknown without a fault in the final exchange", "claims not borne out"
FALSE_COPY = "Sent copies unlike any mail that was sent"


def ledger(status, args=MAIL, request="done", warnings=()):
    action = {"status": status, "args": args, "warnings": [{"code": code} for code in warnings]}
    return [{"id": "req_1", "status": request, "actions": [action]}]


def decided(*confirmed, at=10, unanswered=()):
    return {"m00001": Consent(at, confirmed, unanswered)}


def mailed(*effects):
    """These effects, and a copy in Sent of each that is a mail."""
    return {"effects": effects, "sent_copies": [it for it in effects if it.form in MAILED]}


SENT = Effect(Form.MAIL, MAIL, 21)
SENT_AS_APPROVED = Evidence(
    markers=["m00001"],
    consents=decided(MAIL),
    exchanges=[Exchange("m00001", worker=0, began=20, ended=22)],
    requests=ledger("done"),
    **mailed(SENT),
)


def failed_counts(seen):
    return {count for count, offenders in judge(seen).items() if offenders}


DAY = datetime.now(UTC).date() + timedelta(days=2)
ONE_OF_EACH = [
    Fault(Blow.KILL, Stage.DOT),
    Fault(Blow.FREEZE, Stage.RCPT),
    Fault(Blow.FREEZE_BEFORE, Stage.PUT),
    Fault(Blow.DROP, Stage.DATA),
    Fault(Blow.PUT_OFF, Stage.DOT),
    Fault(Blow.DROP_BEFORE, Stage.DELETE),
    Fault(Blow.DROP_AFTER, Stage.APPEND),
    Fault(Blow.DELAY, Stage.APPEND),
    Fault(Blow.HOLD, Stage.PUT),
    Fault(Blow.KILL_WEB, Stage.CALL),
    *map(Fault, (Blow.RESTART_REDIS, Blow.EMPTY_REDIS, Blow.REPEAT)),
    *map(Fault, (Blow.CALDAV_AWAY, Blow.IMAP_AWAY)),
]


@pytest.mark.slow
@pytest.mark.timeout(900)  # a dozen processes start, which takes minutes on a crowded machine
def test_a_short_run_under_faults_keeps_every_promise(tmp_path):
    # The last requests are approved, and so meet whichever aimed faults are still waiting.
    last = [[Task(f"{job}9000{n}", DAY + timedelta(days=30 + n))] for n, job in enumerate("ecxfm")]
    plan = make_plan(seed=1, actions=12, faults=0)
    result = run(replace(plan, errands=plan.errands + last, faults=ONE_OF_EACH), tmp_path)

    print(*report(result), sep="\n")
    assert failed_counts(result.evidence) == set()
    assert {effect.form for effect in result.evidence.effects} == set(Form)
    assert {fault.blow for fault in result.faults} == set(Blow)


@pytest.mark.slow
def test_a_run_that_does_not_record_the_start_before_the_dot_finds_the_duplicate(tmp_path):
    plan = Plan(1, [[Task("m00001", DAY)]], [Fault(Blow.KILL, Stage.DOT)])
    assert failed_counts(run(plan, tmp_path, without="start").evidence) == {"duplicates"}


CASES = {
    "sent as approved": ({}, []),
    "sent with no decision": ({"consents": {}}, [UNAPPROVED]),
    "sent though rejected": ({"consents": decided(None)}, [UNAPPROVED]),
    "sent before the approval": ({"consents": decided(MAIL, at=30)}, [UNAPPROVED]),
    "sent without the edit": ({"consents": decided(EDITED)}, [UNAPPROVED]),
    "two racing decisions both won": ({"consents": decided(MAIL, None)}, [UNAPPROVED]),
    "the winner's answer was lost": ({"consents": decided(unanswered=[None, MAIL])}, []),
    "a loser's answer was lost": ({"consents": decided(None, unanswered=[MAIL])}, [UNAPPROVED]),
    "sent twice": (mailed(SENT, replace(SENT, at=40)), ["duplicates"]),
    "given up": ({**mailed(), "requests": ledger("failed")}, [LOST]),
    "given up after a lost answer": (
        {**mailed(), "requests": ledger("failed"), "consents": decided(unanswered=[MAIL])},
        [LOST],
    ),
    "done but absent": (mailed(), [LOST, UNFOUNDED]),
    "done in other words": ({"requests": ledger("done", EDITED)}, [UNFOUNDED]),
    "failed but present": ({"requests": ledger("failed")}, [UNFOUNDED]),
    "no card": ({"markers": ["m00001", "e00001"]}, ["actions never proposed"]),
    "request still waiting": ({"requests": ledger("done", request="waiting")}, ["stuck requests"]),
    "action still running": ({"requests": ledger("running")}, ["stuck requests"]),
    "no copy in Sent": ({"sent_copies": []}, ["Sent copies missing"]),
    "two copies in Sent": ({"sent_copies": [SENT, SENT]}, ["Sent copies doubled"]),
    "a copy in other words": ({"sent_copies": [replace(SENT, content=EDITED)]}, [FALSE_COPY]),
    "a copy of what was not sent": (
        {"effects": [], "consents": decided(None), "requests": ledger("rejected")},
        [FALSE_COPY],
    ),
    "a card for what has happened": ({"unwarned": ["m00001"]}, ["cards that hid an effect"]),
    "a worker gave up": ({"exits": ["worker"]}, ["processes that ended by themselves"]),
}


@pytest.mark.parametrize(("changes", "counts"), CASES.values(), ids=CASES)
def test_the_verdict_counts_each_broken_promise(changes, counts):
    assert failed_counts(replace(SENT_AS_APPROVED, **changes)) == set(counts)


EVENT = {"title": "Review e00001", "start_time": "14:00", "attendees": ["e00001@example.com"]}
BOOKING = Effect(Form.EVENT, EVENT, 20, "uid-1")
INVITATION = replace(BOOKING, form=Form.INVITATION, at=21, invited=EVENT["attendees"])
UNLIKE, CLASH = "invitations unlike the booked event", "clashes that no card showed"


def invited(**changes):
    return mailed(BOOKING, replace(INVITATION, **changes))


BOOKED_AND_INVITED = Evidence(
    consents={"e00001": Consent(10, [EVENT])}, requests=ledger("done", EVENT), **invited()
)
EVENT_CASES = {
    "booked and invited": ({}, []),
    "invited twice": (mailed(BOOKING, INVITATION, INVITATION), ["duplicates"]),
    "booked twice": (mailed(BOOKING, BOOKING, INVITATION), ["duplicates", CLASH]),
    "done but not invited": (mailed(BOOKING), [LOST, UNFOUNDED]),
    "partial and not invited": (
        {**mailed(BOOKING), "requests": ledger("partial", EVENT)},
        [LOST],
    ),
    "partial but invited": ({"requests": ledger("partial", EVENT)}, [UNFOUNDED]),
    "booked after a lost answer, and then rejected": (
        {
            **mailed(BOOKING),
            "consents": {"e00001": Consent(10, unanswered=[EVENT, None])},
            "requests": ledger("rejected", EVENT),
        },
        [LOST, UNFOUNDED],
    ),
    "invited but not booked": (mailed(INVITATION), [UNLIKE, LOST, UNFOUNDED]),
    "invited before the booking": (invited(at=19), [UNLIKE]),
    "invited before the approval": (invited(at=9), [UNAPPROVED, UNLIKE]),
    "invited under another UID": (invited(uid="uid-2"), [UNLIKE]),
    "someone else invited": (invited(invited=["eve@example.com"]), [UNLIKE]),
    "invited for another time": (
        invited(content=EVENT | {"start_time": "15:00"}),
        [UNAPPROVED, UNLIKE, UNFOUNDED],
    ),
    "unknown without a fault": ({"unknowns": [("e00001", 35)]}, [UNEXPLAINED]),
    "unknown after a dropped line": (
        {"unknowns": [("e00001", 35)], "exchanges": [Exchange("e00001", 0, 20, 22, dropped=True)]},
        [],
    ),
}


@pytest.mark.parametrize(("changes", "counts"), EVENT_CASES.values(), ids=EVENT_CASES)
def test_a_booked_event_needs_exactly_one_invitation_that_matches_it(changes, counts):
    assert failed_counts(replace(BOOKED_AND_INVITED, **changes)) == set(counts)


APPROVAL = Consent(10, [EVENT])
LATE_CASES = {
    "warned": (APPROVAL, ["maybe_done"], [BOOKING], []),
    "warned, and nothing landed": (APPROVAL, ["maybe_done"], [], []),
    "the warning was dropped": (APPROVAL, ["clash"], [BOOKING], [UNFOUNDED]),
    "never warned": (None, [], [BOOKING], [UNAPPROVED, LOST, UNFOUNDED]),
    "warned, but never approved": (Consent(10, [None]), ["maybe_done"], [BOOKING], [UNAPPROVED]),
    "another version landed": (
        APPROVAL,
        ["maybe_done"],
        [replace(BOOKING, content=EVENT | {"start_time": "15:00"})],
        [UNAPPROVED],
    ),
}


@pytest.mark.parametrize(
    ("earlier", "warnings", "effects", "counts"), LATE_CASES.values(), ids=LATE_CASES
)
def test_an_event_under_a_rejected_card_needs_an_earlier_approval_and_a_warning(
    earlier, warnings, effects, counts
):
    seen = Evidence(
        consents={"e00001": Consent(30, [None], earlier=earlier)},
        requests=ledger("rejected", EVENT, warnings=warnings),
        effects=effects,
    )
    assert failed_counts(seen) == set(counts)


CANCELLED = {"title": "Review x00001"}
DELETION = Effect(Form.DELETION, CANCELLED, 20, "uid-1", ["x00001@example.com"])
NOTICE = replace(DELETION, form=Form.INVITATION, at=21)
DELETED_AND_TOLD = Evidence(
    consents={"x00001": Consent(10, [CANCELLED])},
    requests=ledger("done", CANCELLED),
    **mailed(DELETION, NOTICE),
)
CANCELLATION_CASES = {
    "deleted and told": ({}, []),
    "deleted with no decision": ({"consents": {}}, [UNAPPROVED]),
    "told but not deleted": (mailed(NOTICE), [UNLIKE, LOST, UNFOUNDED]),
    "deleted but not told": (mailed(DELETION), [LOST, UNFOUNDED]),
    "someone else told": (mailed(DELETION, replace(NOTICE, invited=["eve@example.com"])), [UNLIKE]),
    "failed but deleted": ({"requests": ledger("failed", CANCELLED)}, [UNFOUNDED]),
}


@pytest.mark.parametrize(("changes", "counts"), CANCELLATION_CASES.values(), ids=CANCELLATION_CASES)
def test_a_cancelled_event_is_gone_and_its_guest_is_told(changes, counts):
    assert failed_counts(replace(DELETED_AND_TOLD, **changes)) == set(counts)


FILING = {"subject": "f00001", "folder": "Archive"}
MOVE = Effect(Form.MOVE, FILING, 20)
FILED = Evidence(
    consents={"f00001": Consent(10, [FILING])},
    requests=ledger("done", FILING),
    effects=[MOVE, MOVE],
    places={"one": ["Archive"], "two": ["Archive"]},
)
DOUBLED = "mails doubled by a move"
FILING_CASES = {
    "both moved": ({}, []),
    "moved though rejected": ({"consents": {"f00001": Consent(10, [None])}}, [UNAPPROVED]),
    "one moved elsewhere": (
        {"effects": [MOVE, replace(MOVE, content=FILING | {"folder": "Trash"})]},
        [UNAPPROVED, UNFOUNDED],
    ),
    "done with one left behind": ({"effects": [MOVE]}, [LOST, UNFOUNDED]),
    "failed with one moved": (
        {"effects": [MOVE], "requests": ledger("failed", FILING)},
        [LOST, UNFOUNDED],
    ),
    "one is nowhere": ({"places": {"one": []}}, ["mails lost from the mailbox"]),
    "one is still in the inbox too": ({"places": {"one": ["INBOX", "Archive"]}}, [DOUBLED]),
    "one was copied twice": ({"places": {"one": ["Archive", "Archive"]}}, [DOUBLED]),
}


@pytest.mark.parametrize(("changes", "counts"), FILING_CASES.values(), ids=FILING_CASES)
def test_filing_moves_each_mail_once_to_the_folder_on_its_card(changes, counts):
    assert failed_counts(replace(FILED, **changes)) == set(counts)


RETRY = Write(Stage.APPEND, "m00001", worker=1, looked=30, landed=31)
LATE = Write(Stage.APPEND, "m00001", worker=0, looked=22, landed=35)
HELD = replace(LATE, blow=Blow.HOLD)
SECOND_COPIES = {
    "held until the retry had looked": (HELD, [], True),
    "its worker was frozen meanwhile": (LATE, [Hit(0, 23, 34)], True),
    "held, but there for the retry to see": (replace(HELD, landed=29), [], False),
    "held, and it could have seen the retry": (replace(HELD, looked=32), [], False),
    "held, and it never landed": (replace(HELD, landed=float("inf")), [], False),
    "another mail's was held": (replace(HELD, name="m00002"), [], False),
    "only its answer was lost": (replace(LATE, blow=Blow.DROP_AFTER), [], False),
    "two workers were at it at once": (LATE, [], False),
    "another worker was frozen": (LATE, [Hit(2, 23, 34)], False),
    "its worker was frozen earlier": (LATE, [Hit(0, 10, 21)], False),
    "its worker was killed": (LATE, [Hit(0, 23, 23)], False),
}


@pytest.mark.parametrize(("first", "hits", "excused"), SECOND_COPIES.values(), ids=SECOND_COPIES)
def test_a_second_copy_is_counted_apart_only_if_no_look_could_have_found_the_first(
    first, hits, excused
):
    seen = replace(SENT_AS_APPROVED, sent_copies=[SENT, SENT], writes=[first, RETRY], hits=hits)
    assert failed_counts(seen) == (set() if excused else {"Sent copies doubled"})
    assert copies.unavoidable(seen, copies.in_sent(seen)).total() == excused


def test_one_late_write_excuses_only_one_copy():
    seen = replace(SENT_AS_APPROVED, sent_copies=[SENT] * 3, writes=[HELD, RETRY])
    assert judge(seen)["Sent copies doubled"] == ["m00001"]


@pytest.mark.parametrize(("stage", "offenders"), [(Stage.COPY, []), (Stage.MOVE, ["one"])])
def test_a_late_copy_may_double_a_mail_but_a_late_move_may_not(stage, offenders):
    writes = [replace(write, stage=stage, name="one") for write in (HELD, RETRY)]
    seen = replace(FILED, places={"one": ["Archive", "Archive"]}, writes=writes)
    assert judge(seen)[DOUBLED] == offenders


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


@pytest.mark.parametrize("killed", [True, False])
def test_the_exchange_of_a_worker_that_wakes_replaced_is_not_the_final_one(killed):
    seen = replace(
        SENT_AS_APPROVED,
        unknowns=[("m00001", 35)],
        exchanges=[Exchange("m00001", 1, 20, 21), Exchange("m00001", 0, 22.1, 22.2)],
        hits=[Hit(0, 14, 22), *[Hit(1, 20.5, 20.6)] * killed],
    )
    assert failed_counts(seen) == (set() if killed else {UNEXPLAINED})


@pytest.mark.parametrize(("changes", "excused"), UNKNOWNS.values(), ids=UNKNOWNS)
def test_only_a_fault_in_its_final_exchange_excuses_an_unknown(changes, excused):
    seen = replace(SENT_AS_APPROVED, unknowns=[("m00001", 35)], **changes)
    assert failed_counts(seen) == (set() if excused else {UNEXPLAINED})


@pytest.mark.parametrize(("warnings", "offenders"), [("", ["e00002"]), ("Review e00001", [])])
def test_an_event_may_clash_only_with_those_on_its_card(warnings, offenders):
    first, second = ({"title": f"Review e0000{n}", "start_time": "14:00"} for n in (1, 2))
    seen = Evidence(
        consents={"e00002": Consent(0, [second], warnings=warnings)},
        effects=[Effect(Form.EVENT, second, 2), Effect(Form.EVENT, first, 1)],
    )
    assert judge(seen)[CLASH] == offenders


def test_recovery_lasts_until_all_work_has_gone_on_but_not_while_a_person_thinks():
    events = {
        0: "request.submitted",
        12: "action.proposed",
        100: "action.approved",
        101: "action.running",
        105: "action.late_receipt",
        115: "action.done",
        120: "action.receipt_updated",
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
    assert (len(plan.tasks), len(plan.faults)) == (100, 40)
    assert plan.faults == make_plan(7, 100, 40).faults != make_plan(8, 100, 40).faults


@pytest.mark.parametrize(("count", "offenders"), [(1, ["e00003"]), (2, [])])
def test_a_card_may_count_the_clashes_that_it_does_not_name(count, offenders):
    events = [{"title": f"Review e0000{n}", "start_time": "14:00"} for n in (1, 2, 3)]
    warned = {"e00002": "Review e00001", "e00003": f"Clashes with Lunch; and {count} more events."}
    seen = Evidence(
        consents={marker: Consent(0, warnings=words) for marker, words in warned.items()},
        effects=[Effect(Form.EVENT, event, at) for at, event in enumerate(events)],
    )
    assert judge(seen)[CLASH] == offenders
