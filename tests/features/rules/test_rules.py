import pytest

from assistant.errors import Conflict, Invalid, NotFound
from assistant.features.rules import service as rules
from assistant.features.rules import store
from assistant.features.rules.matching import Condition, RuleType
from assistant.service import named_tokens
from assistant.service.decisions.decide import undo
from assistant.service.requests.submit import submit
from tests.support import scripts
from tests.support.inbox import deliver, received
from tests.support.model_server import call
from tests.support.rig import EVENT, MAIL, MAIN_JOB, OWNER, at_fault, by_tool
from tests.support.rules_and_tokens import add_rule, add_token, ask_as


@pytest.fixture
def delayed(open_rig, smtp):
    return open_rig(smtp_url=smtp.url, undo_seconds=5)


def deciders(rig, event):
    return [(entry.by.name, entry.by.via) for entry in rig.history() if entry.event == event]


@pytest.mark.parametrize("kind", ["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def test_a_rule_decides_under_its_name_up_to_its_cap_and_last_day(
    kind, request, open_rig, smtp, clock
):
    database = request.getfixturevalue("postgres").new_database() if kind != "sqlite" else {}
    rig = open_rig(smtp_url=smtp.url, **database)
    add_rule(rig, "mail", "To Bob", addresses="Bob@example.com", until="2027-01-07", daily_cap="1")
    assert [rig.proposal(MAIL).status for _ in range(2)] == ["done", "pending"]
    clock.pass_(hours=14)  # midnight in Berlin, but not yet in UTC
    assert rig.proposal(MAIL).status == "done"
    clock.pass_(days=1)
    assert rig.proposal(MAIL).status == "pending"

    assert (deciders(rig, "action.approved"), len(smtp.mails)) == ([("To Bob", "rule")] * 2, 2)
    [rule] = rules.every(rig.service)
    assert (rule.uses, rule.status(rig.service.now())) == (2, "ended")


def test_a_card_with_a_stored_or_a_passing_warning_waits(rig):
    add_rule(rig, "events")
    assert rig.proposal(EVENT).status == "done"
    clash, night = rig.proposal(EVENT), rig.proposal("Schedule a review tomorrow at 11pm")
    assert (clash.status, night.status) == ("pending", "pending")


def test_a_mail_whose_event_is_undecided_waits_also_once_it_is_decided(rig, smtp):
    add_rule(rig, "mail", addresses="example.com")
    event, mail = by_tool(rig.ask(MAIN_JOB))
    assert (event.status, mail.status) == ("pending", "pending")
    assert rig.decide(event, "approve").status == "done"
    assert (rig.action(mail).status, smtp.letters) == ("pending", [])


def test_rules_can_approve_a_whole_plan(scripted, model):
    add_rule(scripted, "mail", addresses="example.com")
    add_rule(scripted, "events", "Alone")
    model.script(
        supervisor=[[scripts.TO_EMAIL, scripts.TO_CALENDAR], "All handled."],
        calendar=[scripts.event(attendees=[]), "Finished."],
        email=[scripts.mail(), "Finished."],
    )
    assert [action.status for action in scripted.ask(MAIN_JOB).actions] == ["done", "done"]


def test_filing_is_approved_only_for_the_folder_and_the_senders(scripted, model):
    add_rule(scripted, "filing", folder="archive", addresses="@news.example.com")
    news = deliver(scripted, received(From="weekly@news.example.com"))
    posing = deliver(scripted, received(From='"weekly@news.example.com" <eve@example.com>'))

    def filed(folder, *ids):
        step = call("file_email", message_ids=list(ids), folder=folder)
        expected = ["Finished."] if ids == (news,) and folder == "Archive" else []
        model.script(supervisor=[scripts.TO_EMAIL, *expected], email=[step, *expected])
        return scripted.proposal("File it").status

    assert filed("Archive", news, posing) == "pending"
    assert filed("trash", news) == "pending"
    assert filed("Archive", news) == "done"


def test_a_block_beats_an_approval_and_holds_for_tokens_too(rig, smtp):
    token, _ = add_token(rig)
    add_rule(rig, "mail", addresses="bob@example.com")
    add_rule(rig, "block", "Not them", addresses="example.com")
    for action in (rig.proposal(MAIL), *ask_as(rig, token, MAIL).actions):
        assert (action.status, "“Not them”" in action.message) == ("rejected", True)
    assert (deciders(rig, "action.rejected"), smtp.mails) == ([("Not them", "rule")] * 2, [])


def test_a_rule_covers_a_token_only_if_it_names_it_and_goes_when_it_goes(rig):
    named, other = add_token(rig)[0], add_token(rig, "other")[0]
    add_rule(rig, "events", token="script")
    assert rig.proposal(EVENT).status == "pending"
    add_rule(rig, "events", "Mine")
    assert ask_as(rig, other, EVENT).actions[0].status == "pending"
    assert ask_as(rig, named, EVENT).actions[0].status == "done"

    queued = submit(rig.service, "Schedule a review tomorrow at 10am", named.actor)
    named_tokens.revoke(rig.service, "script", OWNER)
    rig.work()
    assert rig.request(queued).actions[0].status == "pending"


@pytest.mark.parametrize("how", ["revoking", "blocking"])
def test_a_rules_approvals_are_taken_back_but_not_the_owners(delayed, smtp, clock, how):
    add_rule(delayed, "mail", addresses="example.com")
    by_rule, undone = delayed.proposal(MAIL), delayed.proposal(MAIL)
    by_owner = undo(delayed.service, undone.id, undone.revision, OWNER)
    delayed.work()
    assert delayed.action(by_owner).status == "pending"
    delayed.record(by_owner, "approve")

    if how == "revoking":
        rules.revoke(delayed.service, "usual", OWNER)
    else:
        add_rule(delayed, "block", "Stop", tools=["send_email"])
    clock.pass_(seconds=5)
    delayed.work()
    taken_back = "pending" if how == "revoking" else "rejected"
    assert [delayed.action(each).status for each in (by_rule, by_owner)] == [taken_back, "done"]
    assert len(smtp.mails) == 1


def test_a_restore_brings_back_no_approving_rule_and_no_token(rig, open_rig):
    _, secret = add_token(rig)
    add_rule(rig, "events")
    backup = rig.app.backups.make()
    rules.revoke(rig.service, "Usual", OWNER)
    named_tokens.revoke(rig.service, "script", OWNER)
    for each in (rig, open_rig("new")):
        each.app.backups.restore(each.service, backup, OWNER)
        assert each.app.access.identify(secret, "127.0.0.1") is None
        assert each.proposal(EVENT).status == "pending"


def test_no_rule_approves_for_a_restored_request(rig):
    add_rule(rig, "events")
    queued = submit(rig.service, EVENT, OWNER)
    rig.app.backups.restore(rig.service, rig.app.backups.make(), OWNER)
    rig.work()
    assert rig.request(queued).actions[0].status == "pending"


def test_a_bad_rule_is_refused_with_the_field_at_fault(rig):
    add_token(rig)
    add_rule(rig, "events", "First")
    for rule_type, fields, field in [
        ("events", {"until": ""}, "until"),
        ("events", {"until": "2027-01-05"}, "until"),
        ("events", {"until": "soon"}, "until"),
        ("events", {"daily_cap": "0"}, "daily_cap"),
        ("events", {"daily_cap": "²"}, "daily_cap"),
        ("events", {"addresses": "example.com"}, "addresses"),
        ("events", {"token": "owner"}, "token"),
        *(("events", {"name": name}, "name") for name in ("Owner", "script", "first", "", "<b>")),
        *(("mail", {"addresses": text}, "addresses") for text in ("", ",", "com", "*@example.com")),
        ("filing", {"folder": "Nowhere"}, "folder"),
        ("filing", {"folder": "archive", "addresses": " , "}, "addresses"),
        ("block", {}, "tools"),
        ("block", {"tools": ["ask_user"]}, "tools"),
        ("block", {"tools": ["send_email"], "token": "script"}, "token"),
    ]:
        with pytest.raises(Invalid) as refusal:
            add_rule(rig, rule_type, **fields)
        assert list(refusal.value.fields) == [field], fields
    assert len(rules.every(rig.service)) == 1


def test_revoking_by_id_spares_a_new_rule_that_took_the_name(rig):
    old = add_rule(rig, "events")
    rules.revoke_by_id(rig.service, old.id, OWNER)
    new = add_rule(rig, "events")
    with pytest.raises(Conflict, match="“Usual” is already revoked"):
        rules.revoke_by_id(rig.service, old.id, OWNER)
    with pytest.raises(NotFound):
        rules.revoke_by_id(rig.service, "Usual", OWNER)
    assert [rule.id for rule in rules.every(rig.service) if not rule.revoked_at] == [new.id]


def test_a_revoked_token_says_so_and_its_name_is_not_given_again(rig):
    add_token(rig)
    named_tokens.revoke(rig.service, "script", OWNER)
    with pytest.raises(Invalid, match="never given again"):
        add_token(rig)
    with pytest.raises(Conflict, match="script is already revoked"):
        named_tokens.revoke(rig.service, "script", OWNER)


def test_revoking_an_ended_rule_spares_what_its_namesake_approved(delayed, clock):
    old = add_rule(delayed, "mail", addresses="example.com", until="2027-01-06")
    clock.pass_(days=1)
    add_rule(delayed, "mail", addresses="example.com")
    action = delayed.proposal(MAIL)
    rules.revoke_by_id(delayed.service, old.id, OWNER)
    assert delayed.action(action).status == "approved"


def test_a_new_block_rejects_the_waiting_cards_that_it_covers(rig, smtp):
    event, mail = by_tool(rig.ask(MAIN_JOB))
    other = rig.proposal(EVENT)
    add_rule(rig, "block", addresses="bob@example.com")
    rig.work()
    statuses = [rig.action(each).status for each in (event, mail, other)]
    assert statuses == ["rejected", "rejected", "pending"]
    assert (rig.request_of(mail).status, smtp.mails) == ("done", [])
    assert rules.every(rig.service)[0].uses == 2


def test_a_new_block_leaves_a_card_that_the_owner_has_edited(delayed):
    edited = delayed.record(delayed.proposal(MAIL), "edit", args={"body": "My own words"})
    undo(delayed.service, edited.id, edited.revision, OWNER)
    add_rule(delayed, "block", addresses="bob@example.com")
    assert delayed.action(edited).status == "pending"


@pytest.mark.parametrize("folder", ["Trash", "Junk"])
def test_no_rule_files_mail_into_a_folder_that_gets_emptied(scripted, model, folder):
    with at_fault("folder"):
        add_rule(scripted, "filing", folder=folder)

    with scripted.service.write() as tx:  # as an earlier release could
        old = store.add(tx, "Old", Condition(RuleType.FILING, folder=folder), "owner", None, 10)
    assert old.status(scripted.service.now()) == "ended"
    assert old.condition.describe() == f"Approves nothing, since {folder} gets emptied"
    filing = call("file_email", message_ids=[deliver(scripted, received())], folder=folder)
    model.script(supervisor=[scripts.TO_EMAIL], email=[filing])
    assert scripted.proposal("File it").status == "pending"


def test_every_fault_of_a_new_rule_or_token_is_named_at_once(rig):
    fields = {"addresses": "*", "folder": "No", "token": "no", "until": "soon", "daily_cap": "0"}
    with at_fault("name", *fields):
        add_rule(rig, "filing", "owner", **fields)
    with at_fault("name", "scopes"):
        add_token(rig, "owner", ())
