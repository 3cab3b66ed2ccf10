import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from a2a.types import AgentCard

from approvals_ui.a2a import methods
from approvals_ui.a2a.states import TaskState
from assistant.errors import Refusal
from assistant.service import named_tokens
from assistant.service.decisions import reversing, setbacks
from assistant.service.decisions.expiry import remind_and_expire
from assistant.service.decisions.settling import settle
from assistant.service.reading import queries
from tests.support.a2a_calls import CARD, PATH, Peer, artifacts, message, said, state, strictly
from tests.support.model_server import call
from tests.support.rig import EVENT, MAIL, MAIN_JOB, OWNER, by_tool
from tests.support.rules_and_tokens import add_rule, add_token, client_for
from tests.support.scripts import TO_EMAIL, mail
from tests.support.showcase import app_of
from tests.support.smtp_server import DROP_AFTER_STORING
from tests.support.waiting import wait_for


def peer_of(rig, name="planner", scopes=("submit", "read")):
    return Peer(client_for(app_of(rig), add_token(rig, name, scopes)[1]))


@pytest.fixture
def peer(rig):
    return peer_of(rig)


def asked(rig, peer, text=MAIL, **fields):
    """The task once the worker rests, and its actions."""
    task = peer.send(text, **fields)
    rig.work()
    return peer.get(task), *by_tool(queries.request(rig.service, task["id"]))


def test_the_card_is_public_and_tells_nothing_of_the_owner(app):
    response = app.test_client().get(CARD)
    card = strictly(response.json, AgentCard)
    assert card["supportedInterfaces"][0]["url"] == f"http://localhost{PATH}"
    assert "example.org" not in response.text
    assert "Berlin" not in response.text
    again = app.test_client().get(CARD, headers={"If-None-Match": response.headers["ETag"]})
    assert again.status_code == 304


def test_the_card_names_the_public_address_whatever_host_the_proxy_sends(app):
    public = "https://example.org/countersign/"
    app.extensions["countersign"] = replace(app.extensions["countersign"], public_url=public)
    [interface] = app.test_client().get(CARD).json["supportedInterfaces"]
    assert interface["url"] == f"https://example.org/countersign{PATH}"


def test_a_task_waits_for_the_owner_and_then_tells_what_was_done(rig, peer, smtp):
    task = peer.send(MAIL, messageId="first")
    assert state(task) == "SUBMITTED"
    assert [(it["messageId"], it["parts"]) for it in task["history"]] == [
        ("first", [{"text": MAIL}])
    ]
    rig.work()
    task = peer.get(task)
    assert state(task) == "AUTH_REQUIRED"
    assert "Only the owner" in said(task)
    [action] = queries.request(rig.service, task["id"]).actions
    rig.clock.pass_(minutes=5)
    rig.decide(action, "approve")
    task = peer.get(task)
    assert (state(task), task["status"]["timestamp"]) == ("COMPLETED", "2027-01-06T09:05:00.000Z")
    assert artifacts(task)["outcome"] == "Done: 1 mail."
    assert artifacts(task)["request"] == peer.client.get(f"/api/v1/requests/{task['id']}").json
    assert len(smtp.envelopes) == 1
    assert (rig.history()[0].by.name, rig.history()[0].by.via) == ("planner", "token")


@pytest.mark.parametrize(
    ("decision", "details", "expected", "outcome"),
    [
        ("reject", {}, "REJECTED", "Rejected: 1 mail."),
        ("approve", {"send_at": "tomorrow at 9am"}, "WORKING", "Set for later: 1 mail."),
    ],
)
def test_a_mail_that_has_not_gone_is_not_completed(rig, peer, decision, details, expected, outcome):
    task, action = asked(rig, peer)
    rig.decide(action, decision, **details)
    task = peer.get(task)
    assert state(task) == expected
    assert outcome in said(task)
    assert peer.listed(status=task["status"]["state"]) == [task["id"]]


def test_a_mail_that_went_to_nobody_has_failed(open_rig):
    peer = peer_of(rig := open_rig())
    task, action = asked(rig, peer)
    rig.decide(action, "approve")
    assert state(peer.get(task)) == "FAILED"


def test_a_card_that_expired_counts_as_rejected(open_rig):
    peer = peer_of(rig := open_rig(expire_days=1))
    task, _ = asked(rig, peer)
    rig.clock.pass_(days=2)
    remind_and_expire(rig.service)
    rig.work()
    assert state(peer.get(task)) == "REJECTED"


def test_a_task_stays_completed_when_the_owner_takes_it_back(rig, peer):
    task, event = asked(rig, peer, EVENT)
    event = rig.decide(event, "approve")
    rig.decide(reversing.reverse(rig.service, event.id, event.revision, OWNER), "approve")
    task = peer.get(task)
    assert (state(task), said(task)) == ("COMPLETED", "Done: 1 event. Taken back since: 1 event.")


def test_a_failure_keeps_its_task_open_while_the_queue_offers_another_try(rig, peer, smtp):
    def states():
        listed = [each for each in TaskState if each.terminal or each is TaskState.AUTH_REQUIRED]
        return [state(peer.get(task)), *(each.name for each in listed if peer.listed(status=each))]

    task, action = asked(rig, peer)
    smtp.faults.append("550 No such user")
    action = rig.decide(action, "approve")
    assert states() == ["AUTH_REQUIRED"] * 2
    assert "CancelTask" not in said(peer.get(task))
    setbacks.dismiss(rig.service, action.id, action.revision, OWNER)
    assert states() == ["FAILED"] * 2
    rig.decide(
        setbacks.propose_again(rig.service, action.id, action.revision, {}, OWNER), "approve"
    )
    assert states() == ["COMPLETED"] * 2


def test_a_mail_that_went_is_completed_though_its_copy_failed(rig, peer, smtp, monkeypatch):
    def refuse(*args, **more):
        raise Refusal("The mailbox is full.")

    task, action = asked(rig, peer)
    monkeypatch.setattr(type(rig.service.accounts.mailbox), "file_sent", refuse)
    assert (rig.decide(action, "approve").status, len(smtp.envelopes)) == ("partial", 1)
    assert state(peer.get(task)) == "COMPLETED"


@pytest.mark.parametrize(
    ("decision", "details", "expected"),
    [("reject", {}, "REJECTED"), ("respond", {"message": "Never mind"}, "COMPLETED")],
)
def test_a_task_whose_question_got_no_answer_is_not_completed(
    scripted, model, decision, details, expected
):
    model.script(supervisor=[TO_EMAIL, "No"], email=[call("ask_user", question="Who?"), "No"])
    peer = peer_of(scripted)
    task, question = asked(scripted, peer)
    scripted.decide(question, decision, **details)
    assert state(peer.get(task)) == expected


def test_half_a_plan_has_failed(rig, peer):
    task, event, letter = asked(rig, peer, MAIN_JOB)
    rig.decide(event, "approve")
    assert state(peer.get(task)) == "AUTH_REQUIRED"
    rig.decide(rig.action(letter), "reject")
    task = peer.get(task)
    assert (state(task), said(task)) == ("FAILED", "Done: 1 event. Rejected: 1 mail.")


def test_a_mail_of_unknown_fate_is_never_called_sent_or_unsent(rig, peer, smtp):
    task, action = asked(rig, peer)
    smtp.faults.append(DROP_AFTER_STORING)
    action = rig.decide(action, "approve")
    waiting = peer.get(task)
    settle(rig.service, action.id, "abandoned", action.revision, OWNER)
    rig.work()
    for each, expected in (waiting, "AUTH_REQUIRED"), (peer.get(task), "FAILED"):
        assert state(each) == expected
        assert said(each).startswith("May or may not have happened: 1 mail. Do not send it again")


def test_an_answer_that_events_have_overtaken_is_left_out(rig, peer):
    task, action = asked(rig, peer)
    rig.decide(action, "approve", send_at="tomorrow at 9am")
    assert "answer" in artifacts(peer.get(task))
    task = peer.call("CancelTask", id=task["id"])
    assert (state(task), set(artifacts(task))) == ("CANCELED", {"outcome", "request"})


def test_cancelling_withdraws_what_is_left_and_tells_what_was_not(rig, peer):
    task, event, letter = asked(rig, peer, MAIN_JOB)
    rig.decide(event, "approve")
    task = peer.call("CancelTask", id=task["id"])
    assert (state(task), said(task)) == ("CANCELED", "Done: 1 event. Withdrawn: 1 mail.")
    assert rig.action(letter).status == "withdrawn"
    assert peer.code("CancelTask", id=task["id"]) == -32002


def test_no_message_decides_a_card_or_answers_a_question(scripted, model):
    model.script(supervisor=[TO_EMAIL], email=[[mail(), call("ask_user", question="Which Bob?")]])
    peer = peer_of(scripted)
    task, *actions = asked(scripted, peer)
    assert (state(task), len(actions)) == ("AUTH_REQUIRED", 2)
    before = scripted.history()
    for text in "approve", "Bob Miller":
        assert peer.code("SendMessage", message=message(text, taskId=task["id"])) == -32004
    assert scripted.history() == before


def test_without_read_a_task_has_statuses_and_counts_only(scripted, model):
    model.script(supervisor=[TO_EMAIL, "The secret answer"], email=[mail(body="secret"), "secret"])
    peer = peer_of(scripted, scopes=["submit"])
    waiting, action = asked(scripted, peer, "Write to bob@example.com")
    scripted.decide(action, "approve")
    done, listed = peer.get(waiting), peer.call("ListTasks", includeArtifacts=True)
    assert artifacts(done)["outcome"] == "Done: 1 action."
    for word in "secret", "Mockups", "send_email":
        assert word not in json.dumps([waiting, done, listed])


def test_the_tasks_and_contexts_of_others_do_not_exist(rig, peer):
    theirs, owners = peer_of(rig, "other").send(MAIL), rig.ask(MAIL)
    for task_id, context in (theirs["id"], theirs["contextId"]), (owners.id, owners.thread_id):
        assert peer.code("GetTask", id=task_id) == peer.code("CancelTask", id=task_id) == -32001
        assert peer.code("SendMessage", message=message(taskId=task_id)) == -32001
        assert peer.code("SendMessage", message=message(contextId=context)) == -32602
        assert peer.listed(contextId=context) == []
    assert peer.call("ListTasks") == {
        "tasks": [],
        "nextPageToken": "",
        "pageSize": 50,
        "totalSize": 0,
    }


def test_a_message_that_comes_twice_is_one_task(rig, peer):
    first = peer.send(MAIL, messageId="1")
    assert peer.send(MAIL, messageId="1")["id"] == first["id"]
    assert peer.code("SendMessage", message=message("Another", messageId="1")) == -32602
    assert peer_of(rig, "other").send(MAIL, messageId="1")["id"] != first["id"]
    assert rig.rows("requests") == 2


def test_a_new_task_in_a_context_replaces_the_one_that_waits(rig, peer):
    first, _ = asked(rig, peer)
    second, _ = asked(rig, peer, contextId=first["contextId"])
    assert second["contextId"] == first["contextId"]
    assert [state(peer.get(first)), state(second)] == ["CANCELED", "AUTH_REQUIRED"]


def test_parts_become_the_text_and_the_files(rig, peer):
    content = b"\xfb\xff\xfe%PDF"
    parts = [
        {"text": "File these"},
        {"data": {"room": "Süd"}},
        {"raw": base64.b64encode(content).decode(), "filename": "../plan.pdf"},
        {"raw": base64.urlsafe_b64encode(content).decode().rstrip("="), "mediaType": "image/png"},
        {"text": "Not a request", "filename": "notes.txt"},
    ]
    request = queries.request(rig.service, peer.send(parts=parts)["id"])
    assert request.text == 'File these\n\n{"room": "Süd"}'
    stored = {it.name: rig.service.accounts.attachment(it.id).content for it in request.files}
    assert stored == {"plan.pdf": content, "attachment.png": content, "notes.txt": b"Not a request"}


def test_tasks_are_listed_by_their_last_change_with_filters_and_pages(rig, peer):
    made = []
    for _ in range(5):
        made.append(asked(rig, peer))
        rig.clock.pass_(minutes=1)
    rig.decide(made[1][1], "reject")
    a, b, c, d, e = (task["id"] for task, _ in made)
    assert peer.listed() == [b, e, d, c, a]
    assert peer.listed(contextId=made[2][0]["contextId"]) == [c]
    assert peer.listed(statusTimestampAfter=made[3][0]["status"]["timestamp"]) == [b, e, d]
    assert peer.listed(status="TASK_STATE_REJECTED") == peer.listed(status=7) == [b]
    wanted = {"status": "TASK_STATE_AUTH_REQUIRED", "pageSize": 2}
    first = peer.call("ListTasks", **wanted)
    last = peer.call("ListTasks", **wanted, pageToken=first["nextPageToken"], historyLength=0)
    assert [it["id"] for it in first["tasks"] + last["tasks"]] == [e, d, c, a]
    assert (first["totalSize"], last["totalSize"], last["nextPageToken"]) == (4, 4, "")
    assert set(first["tasks"][0]) == {"id", "contextId", "status", "history"}
    assert set(last["tasks"][0]) == {"id", "contextId", "status"}
    assert peer.call("ListTasks", include_artifacts=True, page_size="1")["tasks"][0]["artifacts"]


def test_a_list_by_state_reads_a_finished_task_only_once(rig, peer, monkeypatch):
    task, action = asked(rig, peer)
    rig.decide(action, "reject")
    assert peer.listed(status="TASK_STATE_REJECTED") == [task["id"]]
    monkeypatch.setattr(queries, "with_actions", lambda *args: pytest.fail("It was read again."))
    assert peer.listed(status="TASK_STATE_COMPLETED") == []


def test_only_the_accepted_kinds_of_artifact_come(peer):
    configuration = {"returnImmediately": True, "acceptedOutputModes": ["text/*", "image/png"]}
    task = peer.call("SendMessage", message=message(), configuration=configuration)["task"]
    assert set(artifacts(task)) == {"outcome"}


def test_a_blocking_call_waits_for_what_a_rule_approves(rig, peer, smtp):
    add_rule(rig, "mail", addresses="bob@example.com", token="planner")
    rig.decide(rig.proposal(MAIL), "approve")  # so that the address gets no warning
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(peer.call, "SendMessage", message=message(MAIL))
        wait_for(lambda: rig.work() or answer.done())
    assert (state(answer.result()["task"]), len(smtp.envelopes)) == ("COMPLETED", 2)


def test_a_token_that_is_revoked_during_the_wait_gets_no_result(rig, peer):
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(peer.post, "SendMessage", message=message(MAIL))
        wait_for(lambda: rig.rows("requests"))
        named_tokens.revoke(rig.service, "planner", OWNER)
        wait_for(answer.done)  # though no worker has taken the request up
    assert answer.result().status_code == 401


@pytest.mark.parametrize(
    ("name", "limit"), [("_places", threading.Semaphore(0)), ("MAX_WAIT_SECONDS", 0)]
)
def test_a_call_that_may_wait_no_longer_gets_the_task_as_it_is(peer, monkeypatch, name, limit):
    monkeypatch.setattr(methods, name, limit)
    assert state(peer.call("SendMessage", message=message())["task"]) == "SUBMITTED"


def test_the_wait_ends_when_the_client_goes_and_the_task_stays(rig, peer):
    looks = iter([False, True])
    peer.client.environ_base["waitress.client_disconnected"] = lambda: next(looks)
    task = peer.call("SendMessage", message=message(MAIL))["task"]
    assert list(looks) == []
    rig.work()
    assert state(peer.get(task)) == "AUTH_REQUIRED"
