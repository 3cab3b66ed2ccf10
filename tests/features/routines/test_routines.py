"""When a routine runs, and what the owner hears of it."""

from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest

from assistant.errors import NotFound
from assistant.features.routines import service as routines
from assistant.features.routines.service import ROUTINE
from assistant.features.routines.store import MAX_WAITING_RUNS
from assistant.features.triage.store import TRIAGE
from assistant.ledger import bulletins
from assistant.ledger.records import ASSISTANT, RequestStatus
from assistant.service.reading import queries
from assistant.service.reading.inbox import inbox
from assistant.service.requests import submit
from assistant.service.tidy import tidy
from tests.support.model_server import Http
from tests.support.receiver import notifying, receiver, rounds  # noqa: F401
from tests.support.rig import EVENT, MAIL, OWNER, at_fault, refused
from tests.support.rules_and_tokens import add_rule, add_token

AGENDA = "What is on my calendar today?"
DAILY = "0 7 * * *"  # 21 hours after the clock's start


def tick(rig, **later):
    rig.clock.pass_(**later)
    routines.fire_due(rig.service)


def run_through(rig, **later):
    tick(rig, **later)
    rig.work()
    tick(rig)


def runs(rig):
    return list(reversed(queries.requests(rig.service).items))


def titles(rig):
    return [each.title for each in reversed(inbox(rig.service).newest_bulletins)]


def test_a_routine_runs_at_its_time_and_its_result_is_told_once(notifying, receiver):
    rig = notifying()
    routines.add(rig.service, AGENDA, cron=DAILY)
    tick(rig, hours=20, minutes=59)
    assert runs(rig) == []
    tick(rig, minutes=1)
    rig = notifying()
    for _ in range(2):
        run_through(rig)
        rounds(rig)
    [run], [bulletin] = runs(rig), inbox(rig.service).newest_bulletins
    assert (run.text, run.status, rig.history()[0].by) == (AGENDA, "done", ROUTINE)
    assert (bulletin.answers, bulletin.text) == (AGENDA, run.answer)
    assert receiver.titles == ["Countersign: A routine has run"]
    assert receiver.link.endswith(f"/threads/{run.thread_id}")


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_racing_workers_start_and_report_each_run_once(open_rig, request, kind):
    database = {} if kind == "sqlite" else request.getfixturevalue("postgres").new_database()
    rigs = [open_rig(**database) for _ in range(2)]
    first, together = rigs[0], Barrier(len(rigs), timeout=60)

    def race():
        with ThreadPoolExecutor() as pool:
            list(pool.map(lambda rig: (together.wait(), routines.fire_due(rig.service)), rigs))

    routines.add(first.service, AGENDA, cron=DAILY)
    for _ in range(5):
        first.clock.pass_(days=1)
        race()
        with first.service.write() as tx:
            tx.requests.end(runs(first)[-1].id, RequestStatus.DONE, ASSISTANT, answer="Nothing.")
    race()
    assert (len(runs(first)), len(titles(first))) == (5, 5)


def test_after_downtime_each_missed_routine_runs_once(rig, open_rig):
    daily = routines.add(rig.service, AGENDA, cron=DAILY)
    once = routines.add(rig.service, "What is on tomorrow?", at="Friday at 9am")
    rig.clock.pass_(days=9)
    rig = open_rig()
    run_through(rig)
    run_through(rig, hours=1)
    assert [run.text for run in runs(rig)] == [daily.text, once.text]
    assert routines.get(rig.service, daily.id).due_at.isoformat() == "2027-01-16T06:00:00+00:00"
    assert routines.get(rig.service, once.id).status == "ended"


def test_a_new_zone_moves_the_next_run_without_adding_one(rig, open_rig):
    routines.add(rig.service, AGENDA, cron=DAILY)
    rig = open_rig(timezone="Asia/Tokyo")
    tick(rig)
    tick(rig, hours=12, minutes=59)
    assert runs(rig) == []
    tick(rig, minutes=1)
    assert f"{rig.service.local(runs(rig)[0].created_at):%H:%M}" == "07:00"


def test_runs_do_not_pile_up_behind_one_that_is_under_way(rig):
    routine = routines.add(rig.service, AGENDA, cron="* * * * *")
    for _ in range(4):
        tick(rig, minutes=1)
    with refused("routine_busy"):
        routines.run_now(rig.service, routine.id)
    assert len(runs(rig)) == 1
    rig.work()
    run_through(rig)
    assert [run.status for run in runs(rig)] == ["done", "done"]


def test_unanswered_cards_stop_the_next_run_only_at_the_limit(rig):
    routines.add(rig.service, MAIL, cron=DAILY)
    for _ in range(MAX_WAITING_RUNS + 2):
        run_through(rig, days=1)
    assert [run.status for run in runs(rig)] == ["waiting"] * MAX_WAITING_RUNS
    assert titles(rig) == []
    rig.decide(runs(rig)[0].actions[0], "reject")
    tick(rig)
    assert len(runs(rig)) == MAX_WAITING_RUNS + 1
    [bulletin] = inbox(rig.service).newest_bulletins
    assert bulletin.outcome == "Nothing was changed and no mail was sent. Rejected: 1 mail."


def test_a_pause_is_not_made_up_for_and_an_extra_run_does_not_end_it(rig):
    routine = routines.add(rig.service, AGENDA, cron=DAILY)
    routines.pause(rig.service, routine.id)
    routines.run_now(rig.service, routine.id)
    run_through(rig)
    run_through(rig, days=3)
    routines.resume(rig.service, routine.id)
    run_through(rig)
    assert len(runs(rig)) == 1
    run_through(rig, days=1)
    assert len(runs(rig)) == 2


def test_a_single_run_that_passed_during_a_pause_cannot_be_resumed(rig):
    routine = routines.add(rig.service, AGENDA, at="tomorrow at 9am")
    routines.pause(rig.service, routine.id)
    tick(rig, days=2)
    with refused("wrong_status"):
        routines.resume(rig.service, routine.id)
    assert (routines.get(rig.service, routine.id).status, runs(rig)) == ("paused", [])


def test_a_deleted_routine_still_reports_the_run_that_it_started(rig):
    routine = routines.add(rig.service, AGENDA, cron=DAILY)
    tick(rig, days=1)
    routines.delete(rig.service, routine.id)
    run_through(rig, days=1)
    assert (len(runs(rig)), titles(rig)) == (1, ["A routine has run"])


def test_three_failures_in_a_row_pause_a_routine_and_the_owner_is_told(scripted, model):
    routine = routines.add(scripted.service, "Brief me", cron=DAILY)
    model.script(supervisor=[Http(400), "All quiet.", Http(400), Http(400), Http(400)])
    for _ in range(6):
        run_through(scripted, days=1)
    failed, paused = "A routine has failed", "A routine keeps failing, and is paused"
    assert titles(scripted) == [failed, "A routine has run", failed, failed, paused]
    assert inbox(scripted.service).newest_bulletins[0].text == runs(scripted)[-1].error

    routines.resume(scripted.service, routine.id)
    model.script(supervisor=[Http(400)])
    run_through(scripted, days=1)
    assert routines.get(scripted.service, routine.id).status == "active"


def retry(rig, run):
    submit.retry(rig.service, run.id, OWNER)
    tick(rig)


def test_a_retry_that_succeeds_shows_its_result_and_resets_the_count(scripted, model):
    routine = routines.add(scripted.service, "Brief me", cron=DAILY)
    model.script(supervisor=[Http(400), Http(400), "All quiet.", Http(400), Http(400)])
    for _ in range(2):
        run_through(scripted, days=1)
    retry(scripted, runs(scripted)[0])
    assert titles(scripted) == ["A routine has failed"]
    run_through(scripted)
    assert titles(scripted) == ["A routine has failed", "A routine has run"]
    assert inbox(scripted.service).newest_bulletins[0].text == "All quiet."
    for _ in range(2):
        run_through(scripted, days=1)
    assert routines.get(scripted.service, routine.id).status == "active"


def test_a_run_that_fails_at_every_retry_counts_once_and_has_one_bulletin(scripted, model):
    routine = routines.add(scripted.service, "Brief me", cron=DAILY)
    model.script(supervisor=[Http(400)] * 4)
    run_through(scripted, days=1)
    for _ in range(3):
        retry(scripted, runs(scripted)[0])
        with refused("routine_busy"):
            routines.run_now(scripted.service, routine.id)
        run_through(scripted)
    assert titles(scripted) == ["A routine has failed"]
    assert routines.get(scripted.service, routine.id).status == "active"


@pytest.mark.parametrize("retried", [0, 2])
def test_a_routine_that_failures_paused_goes_on_once_a_retry_succeeds(scripted, model, retried):
    routine = routines.add(scripted.service, "Brief me", cron=DAILY)
    model.script(supervisor=[Http(400)] * 3 + ["All quiet."] * 2)
    for _ in range(4):
        run_through(scripted, days=1)
    assert routines.get(scripted.service, routine.id).status == "paused"
    retry(scripted, runs(scripted)[retried])
    run_through(scripted)
    assert not any("paused" in title for title in titles(scripted))
    run_through(scripted, days=1)
    assert (len(runs(scripted)), runs(scripted)[-1].status) == (4, "done")


def test_a_retry_does_not_end_the_owners_pause(scripted, model):
    routine = routines.add(scripted.service, "Brief me", cron=DAILY)
    model.script(supervisor=[Http(400), "All quiet."])
    run_through(scripted, days=1)
    routines.pause(scripted.service, routine.id)
    retry(scripted, runs(scripted)[0])
    run_through(scripted)
    assert routines.get(scripted.service, routine.id).status == "paused"


def test_an_edited_routine_keeps_its_runs_and_the_run_that_is_due(rig):
    routine = routines.add(rig.service, AGENDA, cron=DAILY)
    run_through(rig, days=1)
    rig.clock.pass_(days=1)
    routines.edit(rig.service, routine.id, "What is on tomorrow?", cron=DAILY)
    run_through(rig)
    edited = routines.edit(rig.service, routine.id, at="today at 3pm")
    run_through(rig, hours=5)
    run_through(rig, days=2)
    listed = routines.latest_runs(rig.service, edited)
    assert [run.text for run in listed] == ["What is on tomorrow?"] * 2 + [AGENDA]
    assert [(each.id, each.status) for each in routines.every(rig.service)] == [
        (routine.id, "ended")
    ]


def test_a_new_schedule_revives_an_ended_routine_but_ends_no_pause(rig, monkeypatch):
    routine = routines.add(rig.service, AGENDA, at="tomorrow at 9am")
    run_through(rig, days=1)
    assert routines.edit(rig.service, routine.id, "Other words").status == "ended"
    with monkeypatch.context() as patch, refused("limit_reached"):
        patch.setattr("assistant.features.routines.store.MAX_ROUTINES", 0)
        routines.edit(rig.service, routine.id, cron=DAILY)
    assert routines.edit(rig.service, routine.id, cron=DAILY).status == "active"
    routines.pause(rig.service, routine.id)
    routines.edit(rig.service, routine.id, cron="* * * * *")
    run_through(rig, days=1)
    assert (routines.get(rig.service, routine.id).status, len(runs(rig))) == ("paused", 1)


def test_the_owner_can_answer_a_run_and_their_rules_approve_nothing_in_its_thread(rig):
    add_rule(rig, "events")
    run = routines.run_now(rig.service, routines.add(rig.service, EVENT, cron=DAILY).id)
    rig.work()
    assert [action.status for action in rig.request(run).actions] == ["pending"]
    answer = rig.ask("Schedule lunch tomorrow at 1pm", run.thread_id)
    tick(rig)
    assert ([action.status for action in answer.actions], titles(rig)) == (["pending"], [])


def test_a_token_can_neither_pass_for_background_work_nor_join_its_threads(rig):
    for name in ("routine", "triage", "follow-up"):
        with at_fault("name"):
            add_token(rig, name)
    thread_id = submit.submit(rig.service, AGENDA, TRIAGE).thread_id
    with pytest.raises(NotFound):
        submit.submit(rig.service, AGENDA, add_token(rig)[0].actor, thread_id)


def test_routines_come_back_from_a_backup_paused(rig):
    routine = routines.add(rig.service, AGENDA, at="tomorrow at 9am")
    backup = rig.app.backups.make()
    run_through(rig, days=1)
    rig.app.backups.restore(rig.service, backup, OWNER)
    run_through(rig)
    assert (routines.get(rig.service, routine.id).status, runs(rig)) == ("paused", [])
    assert titles(rig) == ["Your routines are paused"]
    with rig.ledger.write() as tx:
        bulletins.post(tx, "restore_1", "Not everything came back", "", "/settings")
    routines.delete(rig.service, routine.id)
    assert titles(rig) == ["Not everything came back"]


def test_old_results_and_ended_routines_go_with_the_history(open_rig):
    rig = open_rig(history_days=30)
    routines.add(rig.service, AGENDA, at="tomorrow at 9am")
    daily = routines.add(rig.service, AGENDA, cron=DAILY)
    run_through(rig, days=1)
    run_through(rig, days=31)
    tidy(rig.service)
    assert ([each.id for each in routines.every(rig.service)], len(titles(rig))) == ([daily.id], 1)
