"""Adding and listing delegates, and what only the owner may do."""

import logging

import pytest

from assistant.features.follow_ups import service as follow_ups
from assistant.features.meetings import service as meetings
from assistant.features.preferences import service as preferences
from assistant.features.routines import service as routines
from assistant.features.rules import service as rules
from assistant.features.rules.matching import RuleType
from assistant.features.triage import service as triage
from assistant.service import named_tokens
from assistant.service.delegates import managing
from assistant.service.delegates.narrowing import narrowed
from tests.support import plans
from tests.support.delegation import add_delegate, decide_as
from tests.support.rig import OWNER, at_fault, refused
from tests.support.rules_and_tokens import add_rule, add_token


def test_a_name_may_be_natural_and_is_found_however_it_is_typed(rig):
    for typed in ("  Zoë  O’Neil-Ng ", "प्रिया", "李明"):
        add_delegate(rig, typed)
    assert [it.name for it in managing.every(rig.service)] == ["Zoë O’Neil-Ng", "प्रिया", "李明"]
    assert managing.get(rig.service, "zoe\u0308 o’neil-ng").name == "Zoë O’Neil-Ng"


def test_no_name_passes_for_another_in_either_direction(rig):
    add_token(rig, "script")
    add_rule(rig, "events", "Focus time")
    add_delegate(rig, "Pat")
    taken = ("Script", "focus  TIME", "PAT", "ｏｗｎｅｒ", "You", "Triage", "follow-up")
    unfit = ("", "-", "a" * 41, "<b>", "Pat (from a backup)", "a\u202eb", "a\u200bb", "a\0")
    alike = ("P\u0430t", "\u039fwner", "you\u034f", "Pat\ufe0f", "\u3164", "You.", "O w n e r")
    for name in (*taken, *unfit, *alike):
        with at_fault("name"):
            add_delegate(rig, name)
    managing.revoke(rig.service, "Pat", OWNER)
    with at_fault("name"):
        add_token(rig, "pat")
    with at_fault("name"):
        add_rule(rig, "events", "pAt")


def test_every_fault_is_named_and_none_quotes_the_url(rig, caplog):
    caplog.set_level(logging.DEBUG)
    bad = {"account": "work", "until": "2027-01-05", "notify": "nothing://hunter2"}
    with at_fault("decide", *bad) as caught:
        add_delegate(rig, decide=["contacts"], **bad)
    with at_fault("notify"):
        add_delegate(rig, notify_content=True)
    add_delegate(rig, notify="json://127.0.0.1/hunter2")
    assert "hunter2" not in f"{caught.value} {caplog.text} {managing.every(rig.service)}"


def test_a_grant_knows_its_account_by_name_and_address(rig):
    add_delegate(rig, decide=["mail", "calendar", "mail"], account="main", until="2027-01-06")
    grant = managing.get(rig.service, "Pat").grant
    assert grant.address == "me@example.org"
    assert grant.describe() == (
        "calendar and mail cards of the account main, until Wednesday 6 January 2027"
    )


def test_the_owner_finds_what_a_delegate_decided(rig):
    pat = add_delegate(rig)
    first, second, third = (plans.plan(rig, plans.MAIL)[0] for _ in range(3))
    decide_as(rig, pat, second)
    decide_as(rig, pat, first, "reject")
    rig.record(third, "approve")
    assert [it.id for it in managing.decided(rig.service, "pat", 10)] == [first.id, second.id]


WITH_ACTOR = [
    lambda it, by: managing.add(it, managing.NewDelegate("Kim", ["mail"]), by),
    lambda it, by: managing.revoke(it, "Pat", by),
    lambda it, by: managing.new_link(it, None, "Pat", by),
    lambda it, by: named_tokens.revoke(it, "script", by),
    lambda it, by: rules.add(it, rules.NewRule(RuleType.BLOCK, "No", tools=["send_email"]), by),
    lambda it, by: rules.revoke(it, "Usual", by),
    lambda it, by: preferences.add(it, "Be brief", by),
    lambda it, by: triage.correct(it, "msg_0", "ignore", by, None),
    lambda it, by: follow_ups.cancel(it, "fol_0", by),
    lambda it, by: meetings.cancel(it, "off_0", by),
]
WITHOUT = [
    lambda it: named_tokens.add(it, "script", ["read"]),
    lambda it: preferences.delete(it, 1),
    lambda it: routines.add(it, "Sum up", cron="0 8 * * *"),
    lambda it: triage.change(it, "Ignore all", None),
    triage.turn_off,
    *(each.every for each in (managing, named_tokens, rules, preferences, routines, follow_ups)),
]


def test_the_owners_use_cases_refuse_a_delegate_and_a_narrowed_service(rig):
    pat = add_delegate(rig)
    narrow = narrowed(rig.service, managing.get(rig.service, "Pat"))
    for use_case in WITH_ACTOR:
        for service, by in ((rig.service, pat), (narrow, OWNER)):
            with refused("forbidden"):
                use_case(service, by)
    for use_case in WITHOUT:
        with refused("forbidden"):
            use_case(narrow)


@pytest.mark.parametrize("end", ["revoked", "expired"])
def test_a_new_link_is_only_for_a_live_grant(rig, clock, end):
    add_delegate(rig, until="2027-01-06")
    link = managing.new_link(rig.service, rig.app.access, "pat", OWNER)
    assert rig.app.access.whose_code(link.partition("code=")[2]).name == "Pat"
    managing.revoke(rig.service, "Pat", OWNER) if end == "revoked" else clock.pass_(days=1)
    assert managing.get(rig.service, "Pat").status(rig.service.now()) == end
    with refused("wrong_status"):
        managing.new_link(rig.service, rig.app.access, "Pat", OWNER)
