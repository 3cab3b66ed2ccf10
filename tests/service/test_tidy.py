from assistant.ledger import summaries
from assistant.service.decisions.setbacks import dismiss
from assistant.service.requests import failures
from assistant.service.requests.submit import submit
from assistant.service.tidy import tidy
from tests.support.model_server import Http
from tests.support.rig import MAIL, OWNER
from tests.support.smtp_server import DROP_AFTER_STORING

TABLES = ("threads", "requests", "actions", "calls", "history", "checkpoints")


def tidy_after(rig, **time):
    rig.clock.pass_(**time)
    for _ in range(2):
        tidy(rig.service)
        rig.work()


def test_by_default_everything_is_kept(rig):
    action = rig.decide(rig.proposal(MAIL), "approve")
    tidy_after(rig, days=10_000)
    assert rig.action(action) == action


def test_an_old_request_goes_wholly_and_its_mail_stays(open_rig):
    rig = open_rig(history_days=30)
    action = rig.proposal(MAIL)
    rig.clock.pass_(days=20)
    rig.decide(action, "approve")
    tidy_after(rig, days=29)
    assert rig.rows("requests") == 1
    tidy_after(rig, days=2)
    assert [rig.rows(table) for table in TABLES] == [0] * len(TABLES)
    assert len(rig.sent()) == 1


def test_a_failed_request_stays_until_dismissed_and_takes_its_checkpoint_along(open_rig, model):
    rig = open_rig(history_days=1, model="scripted", openai_base_url=model.url)
    model.script(supervisor=[Http(401)])
    request = rig.ask("Hello")
    tidy_after(rig, days=2)
    assert rig.rows("checkpoints") > 0
    failures.dismiss(rig.service, request.id, OWNER)
    tidy_after(rig, days=2)
    assert [rig.rows(table) for table in TABLES] == [0] * len(TABLES)


def test_whatever_is_still_open_is_kept_however_old(open_rig, smtp):
    rig = open_rig(history_days=1, smtp_url=smtp.url)
    smtp.faults.append(DROP_AFTER_STORING)
    unknown, pending = rig.decide(rig.proposal(MAIL), "approve"), rig.proposal(MAIL)
    queued = submit(rig.service, MAIL, OWNER)
    tidy_after(rig, days=400)
    assert (rig.action(unknown).status, rig.request(queued).status) == ("unknown", "waiting")
    assert rig.decide(pending, "approve").status == "done"


def test_a_conversation_that_goes_on_loses_only_its_old_requests(open_rig):
    rig = open_rig(history_days=30)
    old = rig.ask("Show my agenda")
    rig.clock.pass_(days=20)
    [action] = rig.ask(MAIL, old.thread_id).actions
    tidy_after(rig, days=20)
    assert (rig.rows("requests"), rig.decide(action, "approve").status) == (1, "done")


def test_a_summary_and_the_model_calls_go_with_their_request(open_rig):
    rig = open_rig(history_days=30)
    request = rig.ask("What's on my calendar tomorrow?")
    with rig.ledger.write() as tx:
        summaries.save(tx, summaries.Summary(request.thread_id, "What was said"))
    assert rig.rows("model_calls") > 0
    rig.clock.pass_(days=31)
    tidy(rig.service)
    assert (rig.rows("summaries"), rig.rows("model_calls")) == (0, 0)


def test_a_failure_is_kept_while_it_is_in_the_queue(open_rig, smtp):
    rig = open_rig(history_days=1, smtp_url=smtp.url)
    smtp.refuse["bob@example.com"] = "550 No such user"
    failed = rig.decide(rig.proposal(MAIL), "approve")
    tidy_after(rig, days=400)
    dismiss(rig.service, failed.id, rig.action(failed).revision, OWNER)
    tidy_after(rig, days=2)
    assert rig.rows("requests") == 0
