"""Which requests, cards and lines of the history exist for a delegate."""

from dataclasses import replace

import pytest

from assistant.errors import NotFound
from assistant.ledger import bulletins
from assistant.ledger.records import ASSISTANT, ActionStatus, Actor, RequestStatus
from assistant.service.delegates import redaction
from assistant.service.reading import finding, inbox, queries
from assistant.service.requests import failures
from assistant.service.requests.outcome import outcome
from tests.support.databases import database  # noqa: F401
from tests.support.marked_world import OWNERS, PRIVATE, for_delegate
from tests.support.plans import EVENT, MAIL, QUESTION, kind_of
from tests.support.rig import OWNER

PAT = Actor("Pat", "api")


def ask(rig, by, *calls, text=OWNERS):
    looks = [kind_of(rig, call) for call in calls]
    with rig.service.write() as tx:
        request = tx.requests.add(tx.threads.add(by.name), text, by, None)
        tx.requests.end(request.id, RequestStatus.DONE, ASSISTANT, answer=text)
        return [tx.actions.add(request, it.tool, effect, role=it.role) for it, effect in looks]


def move(rig, card, status, by, **details):
    with rig.service.write() as tx:
        return tx.actions.move(tx.actions.get(card.id), status, by, **details)


def ids(cards):
    return [each.id for each in cards]


def pages(read, limit):
    found, cursor = [], None
    while not found or cursor:
        page = read(cursor=cursor, limit=limit)
        found, cursor = [*found, ids(page.items)], page.next
    return found


def test_they_find_what_waits_and_what_they_decided_but_not_the_owners_past(rig):
    pat = for_delegate(rig, "mail")
    mails = [ask(rig, OWNER, MAIL, EVENT, EVENT, EVENT, QUESTION)[0] for _ in range(6)]
    owners, own, *waiting = mails
    move(rig, owners, ActionStatus.REJECTED, OWNER, message=OWNERS)
    move(rig, own, ActionStatus.REJECTED, PAT)

    newest = ids(reversed(waiting))
    assert pages(lambda **it: queries.waiting(pat, **it), 2) == [newest[:2], newest[2:]]
    assert pages(lambda **it: queries.actions(pat, **it), 4) == [newest, [own.id]]
    assert ids(queries.actions(pat, [ActionStatus.REJECTED]).items) == [own.id]
    assert queries.waiting_count(pat) == 4
    for read, hidden in (
        (queries.action, owners.id),
        (queries.request, own.request_id),
        (queries.conversation, own.thread_id),
    ):
        with pytest.raises(NotFound) as refusal:
            read(pat, hidden)
        with pytest.raises(NotFound) as usual:
            read(pat, "none")
        assert str(refusal.value).replace(hidden, "none") == str(usual.value)


def test_their_queue_has_nothing_of_the_owners_but_the_covered_cards(rig):
    pat = for_delegate(rig, "mail")
    mail, _ = ask(rig, Actor(OWNERS, "token"), MAIL, EVENT | {"title": OWNERS})
    [outgoing], [mine] = ask(rig, OWNER, MAIL), ask(rig, PAT, QUESTION, text="Book a room")
    move(rig, outgoing, ActionStatus.APPROVED, OWNER)
    with rig.service.write() as tx:
        failures.fail(tx, outgoing.request_id, OWNERS)
        bulletins.post(tx, "key", OWNERS, OWNERS, "/")

    queue = inbox.inbox(pat)

    assert [ids(plan.cards()) for plan in queue.waiting] == [[mine.id], [mail.id]]
    assert not (queue.outgoing)
    assert not (queue.bulletin_count)
    assert not (queries.failed(pat, 9))
    assert OWNERS not in repr(queue)
    assert queries.waiting_count(pat) == 2
    assert ids(each.request for each in inbox.plans(pat, [outgoing.request_id])) == []
    assert ids(queries.requests(pat).items) == [mine.request_id]
    assert {each.request_id for each in queries.history(pat)} == {mine.request_id}


def test_a_card_of_their_own_that_has_left_the_grant_shows_only_its_status(rig):
    pat = for_delegate(rig, "mail")
    [card] = ask(rig, PAT, MAIL, text="Write to Bob")
    args, terms = card.effect.args | {"body": PRIVATE}, card.effect.terms | {"private": True}
    effect = replace(card.effect, args=args, terms=terms, headline=PRIVATE)
    move(rig, card, ActionStatus.PENDING, OWNER, effect=effect)
    assert not queries.waiting(pat).items
    assert not inbox.plans(pat, [card.request_id])[0].cards()
    move(rig, card, ActionStatus.APPROVED, OWNER)
    rig.carry_out()

    seen, thread = queries.action(pat, card.id), queries.conversation(pat, card.thread_id)

    assert redaction.is_withheld(seen)
    assert queries.as_of_now(pat, seen) == seen
    assert queries.summary(pat, seen) == "Done: Mail."
    assert outcome(thread.requests[0]) == "Done: 1 mail."
    assert "action.edited" in [each.event for each in thread.history]
    assert PRIVATE not in repr([thread, queries.card(pat, seen), *queries.history(pat)])
    assert finding.find(rig.service, PRIVATE).items
    assert not finding.find(pat, PRIVATE).items
    assert ids(finding.find(pat, "bob").items) == [card.request_id]


def test_they_read_their_own_reasons_and_nobody_elses(rig):
    pat = for_delegate(rig, "mail")
    [first], [second] = (ask(rig, PAT, MAIL, text="Write to Bob") for _ in range(2))
    move(rig, first, ActionStatus.REJECTED, PAT, message="Shorter")
    move(rig, second, ActionStatus.REJECTED, OWNER, message=OWNERS)

    assert [each.message for each in queries.actions(pat).items] == [None, "Shorter"]
    told = repr([*queries.history(pat), queries.requests(pat)])
    assert "Shorter" in told
    assert OWNERS not in told
    assert not finding.find(pat, OWNERS).items


def test_a_mail_that_was_only_kept_is_told_as_such_without_the_way_to_the_settings(open_rig):
    rig = open_rig()
    pat, [card] = for_delegate(rig, "mail"), ask(rig, PAT, MAIL)
    move(rig, card, ActionStatus.APPROVED, PAT)
    rig.carry_out()

    seen = queries.request(pat, card.request_id)

    assert "Settings" not in repr(seen)
    assert "sent to nobody" in outcome(seen)
    assert outcome(replace(seen, actions=(redaction.status_only(*seen.actions),))) == outcome(seen)
