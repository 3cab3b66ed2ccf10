import pytest

from assistant.backups import archive
from assistant.service.decisions import setbacks
from assistant.service.decisions.decide import undo
from assistant.service.reading import queries
from assistant.service.requests.submit import submit
from tests.support import plans, scripts
from tests.support.inbox import deliver, received
from tests.support.plans import approved
from tests.support.rig import EVENT, MAIL, MAIN_JOB, OWNER, codes, refused
from tests.support.smtp_server import DROP_AFTER_STORING, meanwhile


def restore(rig, backup):
    restored = rig.app.backups.restore(rig.service, backup, OWNER)
    rig.clock.pass_(minutes=10)
    rig.work()
    return restored


@pytest.mark.parametrize("target", ["sqlite", "postgresql"])
def test_a_paused_request_finishes_in_a_new_home_on_either_database(
    scripted, open_rig, model, smtp, postgres, target
):
    scripts.main_job(model)  # which allows no call of the model to be repeated
    request = scripted.ask(MAIN_JOB)
    history = scripted.history()
    backup = scripted.app.backups.make()

    database = postgres.new_database() if target == "postgresql" else {"database_url": None}
    new = open_rig("new", smtp_url=smtp.url, model="m", openai_base_url=model.url, **database)
    assert restore(new, backup).to_decide == 2
    assert new.history()[: len(history)] == history
    for action in new.request(request).actions:
        new.decide(action, "approve")
    assert (new.request(request).answer, len(smtp.letters)) == ("All handled.", 1)


@pytest.mark.parametrize("home", ["home", "new"])
def test_nothing_that_went_out_since_the_backup_goes_again(rig, open_rig, smtp, home):
    pending, approved = rig.proposal(MAIL), rig.proposal(MAIL)
    rig.record(approved, "approve")
    queued = submit(rig.service, MAIL, OWNER)
    backup = rig.app.backups.make()
    rig.decide(pending, "approve")
    rig.decide(rig.request(queued).actions[0], "approve")
    assert len(smtp.mails) == 3

    if home == "new":
        rig = open_rig(home, smtp_url=smtp.url, database_url=None)
    restore(rig, backup)
    actions = queries.actions(rig.service).items
    assert [(each.status, codes(each)) for each in actions] == [("pending", ["maybe_done"])] * 3
    assert len(smtp.mails) == 3
    knows = "Its last receipt read: Sent “Hi”" in rig.action(pending).doubt.message
    assert knows == (home == "home")


def test_a_backup_made_during_a_send_does_not_repeat_it(rig, smtp):
    made = []
    smtp.early_faults.append(meanwhile(lambda: made.append(rig.app.backups.make())))
    action = rig.decide(rig.proposal(MAIL), "approve")
    restore(rig, made[0])
    assert (rig.action(action).status, len(smtp.mails)) == ("pending", 1)


@pytest.mark.parametrize(("when", "copies"), [("early_faults", 0), ("faults", 1)])
def test_a_restore_during_a_send_stops_it_or_reports_it(rig, smtp, when, copies):
    action = rig.proposal(MAIL)
    backup = rig.app.backups.make()
    getattr(smtp, when).append(meanwhile(lambda: restore(rig, backup)))
    action = rig.decide(action, "approve")
    assert (action.status, len(smtp.mails)) == ("pending", copies)
    assert ("turned out to have worked" in action.doubt.message) == bool(copies)


def test_an_unknown_mail_stays_unknown(rig, smtp):
    smtp.faults.append(DROP_AFTER_STORING)
    action = rig.decide(rig.proposal(MAIL), "approve")
    restore(rig, rig.app.backups.make())
    assert (rig.action(action).status, rig.action(action).receipt) == ("unknown", action.receipt)


def test_a_page_from_before_the_restore_cannot_decide(rig):
    action = rig.proposal(MAIL)
    backup = rig.app.backups.make()
    later = undo(rig.service, action.id, rig.record(action, "approve").revision, OWNER)
    restore(rig, backup)
    for stale in (action, later):
        with refused("stale_revision"):
            rig.record(stale, "approve")


def test_an_event_approved_a_second_time_is_there_once(rig):
    action = rig.proposal(EVENT)
    backup = rig.app.backups.make()
    rig.decide(action, "approve")
    restore(rig, backup)
    action = rig.decide(rig.action(action), "approve")
    assert codes(action) == ["clash", "maybe_done"]
    assert (rig.decide(action, "approve").status, len(rig.events())) == ("done", 1)


def test_lost_files_come_back_and_newer_ones_stay(rig):
    rig.decide(rig.proposal(EVENT), "approve")
    rig.decide(rig.proposal(MAIL), "approve")
    backup = rig.app.backups.make()
    next(rig.home.glob("calendar/*")).unlink()
    [copy] = rig.home.glob("mail/.Sent/cur/*")
    copy.rename(f"{copy}F")  # as a mail client flags it
    rig.decide(rig.proposal("Book a call tomorrow at 4pm"), "approve")
    restore(rig, backup)
    assert ([event.title for event in rig.events()], len(rig.sent())) == (["Review", "Call"], 1)


def test_a_restore_can_be_taken_back_and_never_reuses_a_number_of_the_history(rig):
    backup = rig.app.backups.make()
    action = rig.decide(rig.proposal(MAIL), "approve")
    last = rig.history()[-1].seq
    replaced = restore(rig, backup).replaced
    rig.ask("Show my agenda")
    assert rig.history()[0].seq > last
    restore(rig, replaced)
    assert rig.action(action) == action


def test_open_actions_that_are_newer_than_the_backup_are_named_first(rig):
    backup, shown = rig.app.backups.make(), []
    rig.decide(rig.proposal(EVENT), "approve")
    newer = rig.record(rig.proposal(MAIL), "approve")
    restored = rig.app.backups.restore(rig.service, backup, OWNER, shown.extend)
    assert shown == restored.dropped == [newer]


def test_a_request_that_arrives_during_a_restore_is_in_the_copy_made_before(rig, monkeypatch):
    backup, late, pack = rig.app.backups.make(), [], archive.pack

    def pack_while_a_request_arrives(*args):
        late.extend([] if late else [submit(rig.service, MAIL, OWNER)])
        pack(*args)

    monkeypatch.setattr(archive, "pack", pack_while_a_request_arrives)
    restore(rig, restore(rig, backup).replaced)
    assert rig.request(late[0]).status == "waiting"


def test_a_known_receipt_outlasts_a_second_restore_and_a_rejection(rig):
    action = rig.proposal(MAIL)
    backup = rig.app.backups.make()
    rig.decide(action, "approve")
    for _ in range(2):
        restore(rig, backup)
    summary = queries.summary(rig.service, rig.decide(rig.action(action), "reject"))
    assert ("receipt read: Sent" in summary, "not done" in summary) == (True, False)


def test_a_mail_that_was_filed_since_does_not_come_back(rig):
    message_id = deliver(rig, received())
    backup = rig.app.backups.make()
    rig.service.accounts.mailbox.move([message_id], "archive")
    restore(rig, backup)
    assert [path.parts[-3] for path in rig.home.glob("mail/**/[cn][ue][rw]/*")] == [".Archive"]


def queue(rig):
    return {each.id: (each.status, codes(each)) for each in queries.waiting(rig.service).items}


@pytest.mark.parametrize("to", [[], ["cy@example.com"]], ids=["failed", "partly done"])
def test_a_restored_setback_stays_in_the_queue_and_another_try_warns(rig, smtp, to):
    smtp.refuse["bbo@example.com"] = "550 No such user"
    [mail] = approved(rig, plans.MAIL | {"to": [*to, "bbo@example.com"]})
    assert restore(rig, rig.app.backups.make()).to_decide == 1
    assert list(queue(rig)) == [mail.id]
    again = setbacks.propose_again(rig.service, mail.id, rig.action(mail).revision, {}, OWNER)
    assert "maybe_done" in codes(again)


@pytest.mark.parametrize("with_remainder", [False, True])
def test_a_mail_held_for_a_partly_done_event_is_a_card_again(rig, smtp, with_remainder):
    smtp.refuse["bbo@example.com"] = "550 No such user"
    calls = (
        plans.EVENT | {"attendees": ["bbo@example.com"]},
        plans.MAIL | {"to": ["cy@example.com"]},
    )
    event, mail = approved(rig, *calls)

    def remainder():
        fixed, revision = {"to": "bob@example.com"}, rig.action(event).revision
        return setbacks.propose_again(rig.service, event.id, revision, fixed, OWNER)

    rest = remainder() if with_remainder else None
    restore(rig, rig.app.backups.make())
    rest = rig.action(rest or remainder())
    assert {key: (it[0], "maybe_done" in it[1]) for key, it in queue(rig).items()} == {
        each.id: ("pending", True) for each in (rest, mail)
    }
    assert not smtp.mails
    for each in (rest, mail):
        rig.decide(rig.action(each), "approve")
    assert [each.rcpt_tos for each in smtp.envelopes] == [["bob@example.com"], ["cy@example.com"]]
    assert queue(rig) == {}


def test_a_stuck_mail_is_a_card_again_and_a_newer_failure_is_named(rig, smtp):
    smtp.faults.extend(["451 Try again later"] * 2)
    stuck = rig.decide(rig.proposal(MAIL), "approve")
    rig.clock.pass_(minutes=5)
    rig.work()
    assert rig.action(stuck).stuck
    backup = rig.app.backups.make()
    smtp.refuse["bob@example.com"] = "550 No such user"
    failed = rig.decide(rig.proposal(MAIL), "approve")
    assert restore(rig, backup).dropped == [failed]
    assert (queue(rig), rig.action(stuck).stuck) == ({stuck.id: ("pending", ["maybe_done"])}, False)
