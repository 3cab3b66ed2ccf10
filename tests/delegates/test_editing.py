"""A delegate's edits, on two accounts whose every text is marked."""

import pytest

from assistant.accounts.naming import MAIN
from assistant.errors import Refusal
from assistant.service.decisions import edits, setbacks
from tests.support.delegation import decide_as
from tests.support.marked_world import (  # noqa: F401
    WORK,
    actor,
    dovecot,
    host,
    leaks,
    radicale,
    word,
    world,
)

pytestmark = pytest.mark.slow

EDITS = {
    "calendar new": {"location": "Here"},
    "calendar change": {"location": "Here"},
    "calendar answer": {"answer": "tentative"},
    "calendar offer": {"body": "Here"},
    "mail new": {"body": "Here"},
    "mail reply": {"body": "Here"},
    "mail forward": {"body": "Here"},
    "mail mark": {"read": True},
    "mail file": {"folder": "trash"},
}


def card_of(world, label, account=WORK):
    return world.propose(world.calls(account)[label])[0]


@pytest.mark.parametrize("kinds", [("work calendar", "work mail"), ("calendar", "mail")])
def test_an_edit_stores_the_card_that_the_owners_would_and_is_carried_out(world, kinds):
    rig, calls = world.rig, world.calls(WORK)
    delegates = dict(zip(("calendar", "mail"), map(world.granted, kinds), strict=True))
    for label, changes in EDITS.items():
        delegate, [card] = delegates[label.split()[0]], world.propose(calls[label])
        owners = edits.apply(rig.service, card, changes)
        shown = decide_as(rig, actor(delegate), card, "save", args=changes)
        assert (label, leaks(delegate.grant, shown)) == (label, set())
        assert rig.action(card).effect == owners.effect
        assert not leaks(delegate.grant, decide_as(rig, actor(delegate), card))
        stored = rig.action(card).effect
        assert (stored.terms, stored.clashes) == (owners.effect.terms, owners.effect.clashes)
        rig.work()
        assert (label, rig.action(card).status) == (label, "done")


def test_no_edit_leaves_the_grant_or_tells_what_lies_outside(world):
    rig, pat = world.rig, world.delegate("Pat", "calendar", "mail", account=WORK)
    budget, secret = world.mail(MAIN, "Budget"), world.mail(WORK, "Secret")
    file_id = world.service.accounts.mailbox.read(budget).attachments[0].id
    # Each with a value that exists outside the grant, and one that exists nowhere.
    tries = [
        ("mail new", "sender", world.hosted[MAIN].email, "no@no.example"),
        ("mail new", "sender", MAIN, "nothing"),
        ("mail new", "attachments", [file_id], [f"{budget[:-1]}x.1"]),
        ("mail new", "attachments", [upload := world.upload().id], [f"{upload[:-4]}0000"]),
        ("mail new", "to", [f"Bob {word(MAIN)}"], ["Bob Nobody"]),
        ("mail reply", "message_id", budget, "msg_0"),
        ("mail forward", "message_id", secret, "msg_0"),
        ("mail file", "message_ids", [budget], [f"{budget[:-4]}0000"]),
        ("mail file", "search", {"query": word(MAIN, "mail")}, {"query": "nowhere"}),
        ("calendar new", "calendar", world.calendar(MAIN), "Nothing"),
        ("calendar change", "calendar", world.calendar(MAIN), "Nothing"),
        ("calendar change", "event_id", world.event(WORK, "Therapy").id, "evt_0"),
        ("calendar cancel", "event_id", world.event(MAIN, "Review").id, "evt_0"),
        ("calendar offer", "sender", world.hosted[MAIN].email, "no@no.example"),
    ]
    cards = {label: card_of(world, label) for label in {each[0] for each in tries}}
    for label, name, *values in tries:
        told = []
        for value in values:
            with pytest.raises(Refusal) as caught:
                decide_as(rig, actor(pat), cards[label], "edit", args={name: value})
            typed = (
                value["query"] if name == "search" else value[0] if type(value) is list else value
            )
            told.append((caught.value.code, str(caught.value).replace(typed, "X")))
        assert told[0] == told[1]
        assert (label, name, leaks(pat.grant, told)) == (label, name, set())
    assert {rig.action(card).revision for card in cards.values()} == {1}


def test_a_search_a_name_and_a_file_are_found_within_the_grant(world):
    rig, pat = world.rig, world.delegate("Pat", "mail", account=WORK)
    filing, own = card_of(world, "mail file"), world.upload(actor(pat), "notes")
    decide_as(rig, actor(pat), filing, "save", args={"search": {"query": "News"}})
    tool, args = world.calls(WORK)["mail new"]
    [mail] = world.propose(
        (tool, args | {"attachments": [world.upload().id], "to": ["a@b.example"]})
    )
    files = [*mail.effect.args["attachments"], own.id]
    decide_as(rig, actor(pat), mail, "save", args={"to": ["Bob"], "attachments": files})
    for card in (filing, mail):
        decide_as(rig, actor(pat), card)
    rig.work()
    assert [rig.action(it).status for it in (filing, mail)] == ["done", "done"]
    assert list(rig.action(filing).effect.accounts) == [WORK]
    [sent] = world.hosted[WORK].smtp.mails
    assert (sent["To"].addresses[0].addr_spec, len([*sent.iter_attachments()])) == (
        f"bob@{WORK}.example",
        2,
    )


def test_the_rest_of_a_partly_done_card_is_proposed_again_within_the_grant(world):
    rig, pat = world.rig, world.delegate("Pat", "calendar", account=WORK)
    smtp, card = world.hosted[WORK].smtp, card_of(world, "calendar new")
    smtp.refuse[f"bob@{WORK}.example"] = "550 No"
    decide_as(rig, actor(pat), card)
    rig.work()
    smtp.refuse.clear()
    card = rig.action(card)
    assert card.status == "partial"
    draft = setbacks.draft(world.narrowed(pat), card)
    rest = setbacks.propose_again(world.service, card.id, card.revision, {}, actor(pat))
    assert (draft.effect.args, leaks(pat.grant, draft, rest)) == (rest.effect.args, set())
    decide_as(rig, actor(pat), rest)
    rig.work()
    assert (rig.action(rest).status, len(smtp.mails)) == ("done", 1)
