"""The end of a grant: by revocation, and after its last day."""

from assistant.service.delegates import managing
from assistant.service.requests import submit
from tests.support import plans
from tests.support.delegation import add_delegate, decide_as
from tests.support.faults import World
from tests.support.rig import EVENT, MAIL, OWNER, refused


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
