"""Rules, tokens and sign-ins."""

import sqlalchemy as sa

from assistant.access.tokens import tokens
from assistant.features.rules import service as rules
from assistant.ledger import bulletins
from assistant.ledger.tables import metadata
from assistant.service import named_tokens
from tests.support.rig import EVENT, MAIL, OWNER
from tests.support.rules_and_tokens import add_rule, add_token, ask_as, client_for
from tests.support.showcase import app_of


def restore(rig, backup):
    return rig.app.backups.restore(rig.service, backup, OWNER).notes


def active(rig):
    return [rule.name for rule in rules.every(rig.service) if not rule.revoked_at]


def test_a_restore_brings_blocks_back_and_names_the_rules_and_tokens_it_leaves_out(rig, open_rig):
    _, secret = add_token(rig)
    add_rule(rig, "events", "Focus time")
    add_rule(rig, "block", "Not Bob", addresses="bob@example.com")
    rules.revoke_by_id(rig.service, add_rule(rig, "block", "Over", tools=["mcp"]).id, OWNER)
    backup, new = rig.app.backups.make(), open_rig("new", database_url=None)

    for _ in range(2):
        token, rule = restore(new, backup)
    assert "the token script (submit). Make one under a new name" in token
    assert "the rule “Focus time” (Approves new events with no attendees). Make it again" in rule
    assert (active(new), new.app.access.identify(secret, "127.0.0.1")) == (["Not Bob"], None)
    assert (new.proposal(MAIL).status, new.proposal(EVENT).status) == ("rejected", "pending")
    with new.ledger.read() as tx:
        assert rule in bulletins.newest(tx, 1)[0].text
    assert restore(rig, backup) == []


def test_what_was_revoked_since_the_backup_stays_revoked(rig, clock):
    add_token(rig)
    add_rule(rig, "block", "Not Bob", addresses="bob@example.com")
    backup = rig.app.backups.make()
    clock.pass_(minutes=1)
    rules.revoke(rig.service, "Not Bob", OWNER)
    named_tokens.revoke(rig.service, "script", OWNER)
    assert [note.endswith("you have revoked it.") for note in restore(rig, backup)] == [True] * 2
    assert active(rig) == []


def test_a_block_whose_name_is_taken_comes_back_under_another(rig, open_rig):
    add_rule(rig, "block", addresses="bob@example.com")
    add_rule(new := open_rig("new", database_url=None), "events")
    for _ in range(2):
        restore(new, rig.app.backups.make())
    assert active(new) == ["Usual", "Usual 2"]


def test_a_restored_thread_goes_to_its_own_token_and_not_to_a_namesake(rig, open_rig):
    token, own = add_token(rig, scopes=["submit", "read"])
    empty = rig.app.backups.make()
    request = ask_as(rig, token, MAIL)
    backup, new = rig.app.backups.make(), open_rig("new", database_url=None)
    _, namesake = add_token(new, scopes=["submit", "read"])
    restore(rig, empty)

    for each, secret, status in ((rig, own, 200), (new, namesake, 404)):
        restore(each, backup)
        client = client_for(app_of(each), secret)
        assert client.get(f"/api/v1/requests/{request.id}").status_code == status
        more = client.post("/api/v1/requests", json={"text": MAIL, "thread_id": request.thread_id})
        assert (more.status_code == 404) == (status == 404)
    assert new.request(request).actions[0].status == "pending"


def test_a_backup_holds_no_sign_in_and_nothing_that_a_token_is_checked_against(rig, members):
    add_token(rig)
    passes = metadata.tables["passes"]
    rig.app.access.new_code()
    with rig.ledger.read() as tx:
        digests = [tx.connection.scalar(sa.select(table.c.digest)) for table in (tokens, passes)]
    ledger = members(rig.app.backups.make())["countersign.db"]
    assert [digest.encode() in ledger for digest in digests] == [False, False]
