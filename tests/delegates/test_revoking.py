"""The end of a grant: by revocation, and after its last day."""

from dataclasses import replace
from types import SimpleNamespace

from assistant.accounts.mail import NotSent
from assistant.ledger.records import Actor
from assistant.service import uploads
from assistant.service.delegates import managing
from assistant.service.delegates.narrowing import narrowed
from assistant.service.execution.claim import carry_out
from assistant.service.reading import queries
from assistant.service.requests import submit
from tests.support import plans
from tests.support.databases import database  # noqa: F401
from tests.support.delegation import add_delegate, decide_as
from tests.support.faults import World
from tests.support.rig import EVENT, MAIL, OWNER, at_fault, refused


def revoke(rig):
    return managing.revoke(rig.service, "Pat", OWNER)


def test_every_approval_that_has_not_begun_comes_back_and_no_other(rig):
    pat, world = add_delegate(rig), World(rig)
    claimed, retrying, begun, later, owners = (plans.plan(rig, plans.MAIL)[0] for _ in range(5))
    event, held = plans.plan(rig, plans.EVENT, plans.MAIL)
    for card in (claimed, retrying, begun, event, held):
        decide_as(rig, pat, card)
    decide_as(rig, pat, later, send_at="next Friday at 9am")
    decide_as(rig, OWNER, owners)
    assert world.work(retrying, "put off", after_seconds=0).attempts == 1
    assert world.work(claimed, "freeze early", after_seconds=0).status == "running"
    world.work(begun, "freeze started", after_seconds=0)

    assert revoke(rig).returned == 5
    world.wake()
    world.wake()
    rig.do_chores()
    back = [rig.action(it) for it in (claimed, retrying, later, event, held)]
    assert [it.status for it in back] == ["pending"] * 5
    assert {it.message for it in back} == {"Pat had approved this, and their grant was revoked."}
    assert (rig.action(begun).status, rig.action(owners).status) == ("done", "approved")
    assert len(world.receipts) == 1
    with refused("wrong_status"):
        revoke(rig)


def test_their_requests_stop_and_the_cards_stay_for_the_owner(rig, smtp):
    pat = add_delegate(rig)
    waiting = submit.submit(rig.service, MAIL, pat)
    rig.work()
    queued = submit.submit(rig.service, EVENT, pat)
    assert revoke(rig).stopped == 2
    rig.work()
    assert (rig.request(queued).status, rig.request(queued).actions) == ("failed", ())
    with refused("wrong_status"):
        submit.retry(rig.service, queued.id, OWNER)
    with refused("forbidden"):
        submit.submit(rig.service, EVENT, pat)
    assert rig.decide(rig.request(waiting).actions[0], "approve").status == "done"
    assert len(smtp.mails) == 1


def test_the_last_day_ends_in_the_owners_zone_and_what_was_approved_in_time_stands(rig, clock):
    pat = add_delegate(rig, until="2027-01-06")
    soon, far, late = (plans.plan(rig, plans.MAIL)[0] for _ in range(3))
    clock.pass_(hours=13, minutes=59)  # 23:59 in Berlin
    decide_as(rig, pat, soon, send_at="2027-01-07T09:00")
    decide_as(rig, pat, far, send_at="2027-02-01T09:00")
    clock.pass_(minutes=1)
    with refused("forbidden"):
        decide_as(rig, pat, late)
    clock.pass_(days=1)
    rig.work()
    assert [rig.action(it).status for it in (soon, far)] == ["done", "approved"]
    assert (revoke(rig).returned, rig.action(far).status) == (1, "pending")


def test_a_mail_that_the_server_puts_off_after_the_revocation_is_not_tried_again(rig, smtp):
    [card], transport = plans.plan(rig, plans.MAIL), rig.service.accounts.transport
    decide_as(rig, add_delegate(rig), card)

    def put_off(sender, recipients, content, start):
        start()
        assert revoke(rig).returned == 0
        raise NotSent("451 Later.", transient=True)

    busy = SimpleNamespace(send=put_off, files_copy=transport.files_copy)
    carry_out(replace(rig.service, accounts=replace(rig.service.accounts, transport=busy)), card)
    rig.clock.pass_(minutes=10)
    rig.work()
    assert (rig.action(card).status, rig.action(card).doubt, smtp.mails) == ("pending", None, [])


def test_a_name_is_granted_again_with_nothing_of_the_ended_grant(rig, clock):
    access, new = rig.app.access, managing.NewDelegate("Pat", ["mail"], until="2027-01-06")
    token, pat = managing.add(rig.service, new, OWNER)[1], Actor("Pat", "api")
    code, session = access.new_code("Pat"), access.sign_in(token, "here")
    [later], file = plans.plan(rig, plans.MAIL), uploads.add(rig.service, "a", b"a", pat)
    decide_as(rig, pat, later, send_at="2027-02-01T09:00")
    asked = submit.submit(rig.service, MAIL, pat, idempotency_key="one")
    clock.pass_(days=1)
    with at_fault("until"):
        add_delegate(rig, until="soon")
    assert [it.name for it in managing.every(rig.service)] == ["Pat"]

    add_delegate(rig)
    rig.work()
    assert [access.identify(token, "here"), access.whose_code(code)] == [None, None]
    assert (access.whose_session(session), rig.request(asked).status) == (None, "failed")
    theirs = narrowed(rig.service, managing.get(rig.service, "Pat"))
    assert (queries.requests(theirs).items, queries.actions(theirs).items) == ([], [])
    assert theirs.accounts.uploads.info(file.id) is None
    with refused("not_found"):
        submit.submit(rig.service, MAIL, pat, asked.thread_id)
    assert submit.submit(rig.service, MAIL, pat, idempotency_key="one").id != asked.id
    assert [it.id for it in managing.decided(rig.service, "Pat (earlier grant)", 9)] == [later.id]

    assert (rig.action(later).status, revoke(rig).returned) == ("approved", 1)
    add_delegate(rig, "PAT")
    listed = [it.name for it in managing.every(rig.service)]
    assert listed == ["PAT", "Pat (earlier grant 2)", "Pat (earlier grant)"]
