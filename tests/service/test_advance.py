from assistant.service.requests.advance import advance
from assistant.service.requests.submit import submit
from tests.support.rig import MAIN_JOB, OWNER
from tests.support.scripts import TO_EMAIL, mail

ASK = "Email bob@example.com saying hello"


def test_pending_actions_survive_a_restart(rig, open_rig, smtp):
    request = rig.ask(MAIN_JOB)
    restarted = open_rig(smtp_url=smtp.url)
    for action in restarted.request(request).actions:
        restarted.decide(action, "approve")
    assert restarted.request(request).status == "done"
    assert (len(smtp.letters), len(restarted.events())) == (1, 1)


def test_a_checkpoint_lasts_as_long_as_its_request(rig):
    action = rig.proposal(ASK)
    assert rig.rows("checkpoints") > 0
    rig.decide(action, "approve")
    assert rig.rows("checkpoints") == 0


def test_losing_the_checkpoint_repeats_no_effect(rig, smtp):
    request = rig.ask(ASK)
    with rig.ledger.write() as tx:
        tx.connection.exec_driver_sql("DELETE FROM checkpoints")
    rig.decide(request.actions[0], "approve")
    request = rig.request(request)
    assert (request.status, len(request.actions), len(smtp.mails)) == ("done", 1, 1)


def test_a_damaged_checkpoint_fails_the_request_but_not_its_action(rig, smtp, database):
    request = rig.ask(ASK)
    with rig.ledger.write() as tx:
        damage = (
            "checkpoint_blobs SET blob = '\\xc1'"
            if database
            else "checkpoints SET checkpoint = x'c1'"
        )
        tx.connection.exec_driver_sql(f"UPDATE {damage}")
    assert rig.decide(request.actions[0], "approve").status == "done"
    assert rig.request(request).status == "failed"
    assert rig.ask("Show my agenda", request.thread_id).status == "done"


def test_repeated_wake_ups_call_the_model_no_more_often(scripted, model):
    model.script(supervisor=[TO_EMAIL], email=[mail()])
    request = scripted.ask(ASK)
    for _ in range(2):
        with scripted.ledger.write() as tx:
            tx.threads.make_due(request.thread_id)
        advance(scripted.service, scripted.runner, request.thread_id)
        advance(scripted.service, scripted.runner, request.thread_id)
    assert scripted.request(request).actions == request.actions


def test_a_worker_that_lost_its_lease_writes_nothing(scripted, model, clock):
    request = submit(scripted.service, ASK, OWNER)

    def freeze_while_another_worker_finishes():
        clock.pass_(seconds=11)
        scripted.work()
        return TO_EMAIL

    model.script(supervisor=[freeze_while_another_worker_finishes, "From the second worker."])
    scripted.work()
    request = scripted.request(request)
    assert (request.answer, request.actions) == ("From the second worker.", ())
    assert scripted.rows("checkpoints") == 0
