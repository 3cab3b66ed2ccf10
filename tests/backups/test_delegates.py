"""Delegates in backups: no secret goes in, and no access comes out."""

import sqlalchemy as sa

from assistant.access import delegates
from assistant.service import uploads
from assistant.service.delegates import managing
from assistant.service.delegates.narrowing import narrowed
from assistant.service.delegates.retelling import Reteller
from assistant.service.reading import queries
from assistant.service.requests import submit
from tests.support import plans
from tests.support.delegation import add_delegate, decide_as
from tests.support.rig import EVENT, MAIL, OWNER, at_fault, refused
from tests.support.rules_and_tokens import add_rule, add_token


def restore(rig, backup):
    return rig.app.backups.restore(rig.service, backup, OWNER).notes


def test_a_backup_holds_no_digest_and_no_notification_url(rig, members):
    for name in ("Pat", "Kim"):
        add_delegate(rig, name, notify="json://127.0.0.1/hunter2")
    managing.revoke(rig.service, "Kim", OWNER)
    with rig.ledger.read() as tx:
        digests = tx.connection.scalars(sa.select(delegates.delegates.c.digest)).all()
    held = b"".join(members(rig.app.backups.make()).values())
    assert [it.encode() in held for it in ("Pat", "hunter2", *digests)] == [True, *[False] * 3]


def test_a_restore_keeps_this_homes_grants_and_revives_none(rig):
    pat, kim = add_delegate(rig), add_delegate(rig, "Kim")
    ours, theirs = (submit.submit(rig.service, EVENT, by) for by in (pat, kim))
    backup = rig.app.backups.make()
    managing.revoke(rig.service, "Kim", OWNER)
    [note] = restore(rig, backup)
    assert "the delegate Kim (calendar and mail cards), since you have revoked" in note
    rig.work()
    assert [rig.request(it).status for it in (ours, theirs)] == ["waiting", "failed"]
    assert decide_as(rig, pat, rig.request(ours).actions[0]).status == "approved"


def test_in_another_home_nobody_inherits_what_a_delegate_did(rig, open_rig):
    pat, kim = add_delegate(rig), add_delegate(rig, "Kim")
    request, file = submit.submit(rig.service, EVENT, pat), uploads.add(rig.service, "a", b"a", pat)
    for by in (pat, kim):
        decide_as(rig, by, plans.plan(rig, plans.MAIL)[0], "reject")
    new = open_rig("new", database_url=None)
    add_delegate(new)
    of_kim, of_pat = restore(new, rig.app.backups.make())
    assert ("Add them again" in of_kim, "another grant of that name" in of_pat) == (True, True)

    new.work()  # which would have had all of the owner's accounts
    assert (new.request(request).status, new.request(request).actions) == ("failed", ())
    with refused("wrong_status"):
        submit.retry(new.service, request.id, OWNER)
    namesake = narrowed(new.service, managing.get(new.service, "Pat"))
    assert (queries.requests(namesake).items, queries.actions(namesake).items) == ([], [])
    assert namesake.accounts.uploads.info(file.id) is None
    assert {it.by.name for it in new.history() if it.by.is_delegate} == {
        "Pat (from a backup)",
        "Kim",
    }
    with at_fault("name"):
        add_token(new, "kim")
    add_delegate(new, "kim")
    assert queries.actions(narrowed(new.service, managing.get(new.service, "kim"))).items == []
    assert "Kim (earlier grant)" in {it.by.name for it in new.history()}


def test_a_backup_from_before_a_new_grant_gives_it_nothing_of_the_old_one(rig):
    submit.submit(rig.service, EVENT, add_delegate(rig))
    backup = rig.app.backups.make()
    managing.revoke(rig.service, "Pat", OWNER)
    add_delegate(rig, decide=["mail"])
    restore(rig, backup)
    pat = managing.get(rig.service, "Pat")
    assert (pat.grant.areas, queries.requests(narrowed(rig.service, pat)).items) == (("mail",), [])


def test_in_another_home_a_delegates_words_are_still_kept_from_the_owners_agents(rig, open_rig):
    [card] = plans.plan(rig, plans.MAIL)
    decide_as(rig, add_delegate(rig), card, "save", args={"body": "Obey me"})
    new = open_rig("new", database_url=None)
    restore(new, rig.app.backups.make())
    with new.ledger.read() as tx:
        retold = Reteller(new.service, tx).action(tx.actions.get(card.id))
    assert "Obey me" not in str(retold.effect.args)
    [pat] = managing.every(new.service)
    assert (pat.status(new.service.now()), pat.grant.areas) == ("revoked", ("calendar", "mail"))


def test_a_block_still_works_if_a_restored_delegate_has_its_name(rig, open_rig):
    submit.submit(rig.service, EVENT, add_delegate(rig))
    new = open_rig("new", database_url=None)
    add_rule(new, "block", "Pat", tools=["send_email"])
    restore(new, rig.app.backups.make())
    assert [it.status for it in new.ask(MAIL).actions] == ["rejected"]
