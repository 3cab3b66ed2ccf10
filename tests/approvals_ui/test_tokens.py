import re

from assistant.service import named_tokens
from tests.support.rig import MAIL, OWNER, at_fault, codes
from tests.support.rules_and_tokens import add_rule, add_token, ask_as, client_for

REQUESTS, ACTIONS = "/api/v1/requests", "/api/v1/actions"


def test_a_token_made_on_the_page_is_shown_once_and_works_until_revoked(app, owner, rig):
    page = owner.post("/settings/tokens", name="script", scopes="submit").text
    secret = re.search(r"cst_[\w-]+", page)[0]
    with rig.ledger.read() as tx:
        assert secret not in "".join(tx.connection.connection.iterdump())
    assert secret not in owner.get("/settings/tokens").text

    script = client_for(app, secret)
    assert script.post(REQUESTS, json={"text": MAIL}).status_code == 202
    assert [(each.by.name, each.by.via) for each in rig.history()] == [("script", "token")]
    owner.post("/settings/tokens/revoke", name="script")
    assert script.get(REQUESTS).status_code == 401


def test_a_name_cannot_pass_for_another_actor_or_be_used_again(rig, open_rig):
    ask_as(rig, add_token(rig, "old")[0], MAIL)
    add_token(rig, "idle")
    named_tokens.revoke(rig.service, "idle", OWNER)
    add_rule(rig, "events", "Focus")
    for name in ("owner", "Owner", "\u043ewner", "owner\n", "assistant", "focus", "idle", ""):
        with at_fault("name"):
            add_token(rig, name)

    new = open_rig("new")
    new.app.backups.restore(new.service, rig.app.backups.make(), OWNER)
    with at_fault("name"):
        add_token(new, "old")


def test_a_token_knows_only_of_its_own_requests(app, api, owner, rig):
    script = client_for(app, add_token(rig, scopes=["submit", "read"])[1])
    key = {"Idempotency-Key": "one"}
    theirs = api.post(REQUESTS, json={"text": MAIL}, headers=key).json
    own = script.post(REQUESTS, json={"text": MAIL}, headers=key).json
    rig.work()
    [their_action] = api.get(f"{REQUESTS}/{theirs['id']}").json["actions"]

    assert [each["id"] for each in script.get(REQUESTS).json["items"]] == [own["id"]]
    [action] = script.get(ACTIONS).json["items"]
    assert (action["request_id"], action["args"]["subject"]) == (own["id"], "Hi")
    assert script.get(f"{REQUESTS}?thread_id={theirs['thread_id']}").json["items"] == []
    for response in (
        script.get(f"{REQUESTS}/{theirs['id']}"),
        script.post(f"{REQUESTS}/{theirs['id']}/cancel"),
        script.post(f"{REQUESTS}/{theirs['id']}/retry"),
        script.get(f"{ACTIONS}/{their_action['id']}"),
        script.post(REQUESTS, json={"text": MAIL, "thread_id": theirs["thread_id"]}),
        api.post(REQUESTS, json={"text": MAIL, "thread_id": own["thread_id"]}),
    ):
        assert response.status_code == 404, response.request.path
    assert script.post(f"{REQUESTS}/{own['id']}/cancel").json["status"] == "cancelled"


def test_without_read_a_token_sees_statuses_only(app, rig):
    script = client_for(app, add_token(rig)[1])

    def submit():
        return script.post(REQUESTS, json={"text": MAIL}, headers={"Idempotency-Key": "one"}).json

    made = submit()
    rig.work()
    [waiting] = script.get(f"{ACTIONS}?status=pending").json["items"]
    with rig.ledger.read() as tx:
        pending = tx.actions.get(waiting["id"])
    assert rig.request_of(rig.decide(pending, "approve")).answer

    action = {"id": pending.id, "request_id": made["id"], "status": "done"}
    request = {**made, "status": "done", "answer": None, "error": None, "actions": [action]}
    request["outcome"] = "Done: 1 action."
    assert script.get(f"{REQUESTS}/{made['id']}").json == submit() == request
    assert script.get(REQUESTS).json["items"] == [request]
    assert script.get(f"{ACTIONS}/{pending.id}").json == action
    assert script.get(ACTIONS).json["items"] == [action]


def test_what_a_token_wrote_was_not_typed_by_the_person(rig):
    assert codes(rig.proposal(MAIL)) == []
    assert codes(ask_as(rig, add_token(rig)[0], MAIL).actions[0]) == ["new_recipient"]


def test_the_queue_names_the_token_that_asked(owner, rig):
    ask_as(rig, add_token(rig, "kitchen-speaker")[0], MAIL)
    assert "kitchen-speaker" in owner.get("/").text
