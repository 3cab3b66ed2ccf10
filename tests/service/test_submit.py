import pytest

from assistant.ledger.records import RequestStatus
from assistant.service.reading import queries
from assistant.service.requests.submit import cancel, retry, submit
from tests.support.rig import MAIN_JOB, OWNER, at_fault, by_tool, refused
from tests.support.scripts import TO_EMAIL, mail

MAIL = "Email bob@example.com saying the mockups are ready"


@pytest.mark.parametrize("text", ["", " \n", "x" * 100_001, "a\0b"], ids=len)
def test_text_that_cannot_be_a_request_is_refused(rig, text):
    with at_fault("text"):
        submit(rig.service, text, OWNER)
    assert queries.requests(rig.service).items == []


def test_an_unknown_thread_is_refused(rig):
    with refused("not_found"):
        submit(rig.service, "Hello", OWNER, "thr_none")


def test_a_key_gives_the_first_request_back_and_fits_no_other_text(rig):
    first = submit(rig.service, MAIL, OWNER, idempotency_key="k")
    assert submit(rig.service, MAIL, OWNER, idempotency_key="k").id == first.id
    with refused("key_reused"):
        submit(rig.service, "Other", OWNER, idempotency_key="k")


def test_a_new_message_withdraws_what_is_pending_and_lets_the_approved_finish(rig, smtp):
    first = rig.ask(MAIN_JOB)
    booking, reminder = by_tool(first)
    rig.record(reminder, "approve")
    second = submit(rig.service, "Schedule a review on Friday at 3pm", OWNER, first.thread_id)

    with refused("wrong_status"):
        rig.record(booking, "approve")
    rig.work()
    assert rig.request(first).status == "cancelled"
    assert (len(smtp.mails), rig.events()) == (1, ())
    assert [action.status for action in rig.request(second).actions] == ["pending"]


def test_of_two_messages_in_quick_succession_the_later_one_stands(rig):
    first = submit(rig.service, "Book a call tomorrow at 2pm", OWNER)
    second = submit(rig.service, "Book a call tomorrow at 3pm", OWNER, first.thread_id)
    rig.work()
    assert [action.status for action in rig.request(first).actions] == ["withdrawn"]
    assert [action.status for action in rig.request(second).actions] == ["pending"]


def test_cancelling_withdraws_all_that_has_not_started(rig, smtp):
    request = rig.ask(MAIN_JOB)
    rig.record(by_tool(request)[1], "approve")
    request = cancel(rig.service, request.id, OWNER)
    rig.work()
    assert request.status == "cancelled"
    assert [action.status for action in request.actions] == ["withdrawn", "withdrawn"]
    assert (smtp.mails, rig.events()) == ([], ())


def test_a_request_cancelled_during_a_model_call_proposes_nothing(scripted, model):
    request = submit(scripted.service, MAIL, OWNER)
    model.script(
        supervisor=[TO_EMAIL],
        email=[lambda: cancel(scripted.service, request.id, OWNER) and mail()],
    )
    scripted.work()
    request = scripted.request(request)
    assert (request.status, request.actions) == ("cancelled", ())


def test_a_request_that_is_done_cannot_be_cancelled(rig):
    with refused("wrong_status"):
        cancel(rig.service, rig.ask("Show my agenda").id, OWNER)


def test_a_failed_request_is_not_retried_once_its_thread_has_a_newer_one(rig):
    failed = submit(rig.service, MAIL, OWNER)
    with rig.service.write() as tx:
        tx.requests.end(failed.id, RequestStatus.FAILED, OWNER, error="The model is away.")
    submit(rig.service, MAIL, OWNER, failed.thread_id)
    with refused("superseded"):
        retry(rig.service, failed.id, OWNER)
