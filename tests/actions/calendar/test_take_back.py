"""Taking back a change of the calendar: what comes back, and who is told."""

from dataclasses import replace

import pytest

from assistant.actions.kind import KINDS
from assistant.service.decisions import review
from tests.support.calendar_mails import ANN, BOB
from tests.support.cyrus_server import cyrus, me  # noqa: F401
from tests.support.exchange import at_microsoft, outlook  # noqa: F401
from tests.support.graph import graph_server  # noqa: F401
from tests.support.graph.signing_in import microsoft  # noqa: F401
from tests.support.meetings import ALARM, ANNS, MINE, WEEKLY, berlin, delivered, entry, itip
from tests.support.plans import ended_request
from tests.support.reversals import reverse, take_back, why_not

CREATE, UPDATE, CANCEL = (f"{verb}_calendar_event" for verb in ("create", "update", "cancel"))
ANSWER, CY = "answer_invitation", "cy@example.com"
LUNCH = {"title": "Lunch", "start_time": "Friday at noon", "end_time": "1 hour"}
BOBS = MINE[:2]
ACCEPTED = (ANNS[0], "ATTENDEE;PARTSTAT=ACCEPTED:mailto:me@example.org", ANNS[2])
EXTRAS = ("CLASS:PRIVATE", "LOCATION:Room 4", "DESCRIPTION:Join https://meet.example.com/a", *ALARM)
ONCE, SERIES = [entry(*BOBS, *EXTRAS)], [entry(WEEKLY, *BOBS)]
# The third is cancelled, and the fourth is a day later.
FOURTH = {"start": "20270203T1000", "end": "20270203T1100", "title": "Last"}
SPECIAL = [
    entry(WEEKLY, berlin("EXDATE", "20270126T1000"), *BOBS, *EXTRAS),
    entry(berlin("RECURRENCE-ID", "20270202T1000"), *BOBS, **FOURTH),
]
ALL, ONWARDS = {"whole_series": True}, {"and_following": True}
INVITED, CALLED_OFF, REPLY = ("REQUEST", BOB), ("CANCEL", BOB), ("REPLY", ANN)

# What is there, the call about its second occurrence or its only one, and the reverse's mails.
CASES = {
    "create": ([], CREATE, LUNCH | {"attendees": [BOB]}, [CALLED_OFF]),
    "create a series": (
        [],
        CREATE,
        LUNCH | {"repeat": "FREQ=WEEKLY", "reminders": [5, 60], "timezone": "America/New_York"},
        [],
    ),
    "create all day": ([], CREATE, {"title": "Off", "start_time": "Friday", "all_day": True}, []),
    "move": (ONCE, UPDATE, {"start_time": "3pm"}, [INVITED]),
    "reword": (ONCE, UPDATE, {"title": "Audit", "location": "", "description": "New"}, [INVITED]),
    "remind": (ONCE, UPDATE, {"reminders": [30]}, []),
    "swap guests": (ONCE, UPDATE, {"attendees": [CY]}, [INVITED, ("CANCEL", CY)]),
    "first guest": ([entry()], UPDATE, {"attendees": [BOB]}, [CALLED_OFF]),
    "move one": (SERIES, UPDATE, {"start_time": "3pm"}, [INVITED]),
    "move one alone": ([entry(WEEKLY)], UPDATE, {"start_time": "3pm"}, []),
    "move all": (SPECIAL, UPDATE, {"start_time": "3pm"} | ALL, [INVITED]),
    "new rule": (SPECIAL, UPDATE, {"repeat": "FREQ=DAILY;COUNT=9"} | ALL, [INVITED]),
    "move onwards": (SPECIAL, UPDATE, {"start_time": "3pm"} | ONWARDS, [INVITED, CALLED_OFF]),
    "cancel": (ONCE, CANCEL, {}, [INVITED]),
    "cancel one": (SERIES, CANCEL, {}, [INVITED]),
    "cancel all": (SPECIAL, CANCEL, ALL, [INVITED]),
    "cancel onwards": (SPECIAL, CANCEL, ONWARDS, [INVITED]),
    "answer one": ([entry(WEEKLY, *ACCEPTED)], ANSWER, {"answer": "tentative"}, [REPLY]),
    "answer all": ([entry(WEEKLY, *ACCEPTED)], ANSWER, {"answer": "tentative"} | ALL, [REPLY]),
    "decline": ([entry(*ACCEPTED)], ANSWER, {"answer": "decline"}, [REPLY]),
    "decline one": ([entry(WEEKLY, *ACCEPTED)], ANSWER, {"answer": "decline"}, [REPLY]),
    "leave": ([entry(*ACCEPTED)], CANCEL, {}, [REPLY]),
    "leave one": ([entry(WEEKLY, *ACCEPTED)], CANCEL, {}, [REPLY]),
    "leave unanswered": ([entry(*ANNS)], CANCEL, {}, []),
}
NOT_AT_EXCHANGE = {
    "cancel one": "cannot bring back an occurrence",
    "decline": "removed what you declined",
    "decline one": "removed what you declined",
    "leave": "someone else's meeting",
    "leave one": "cannot bring back an occurrence",
    "leave unanswered": "someone else's meeting",
}


def shown(desk):
    """All that the agenda knows of each occurrence, but for who has answered or invited."""
    return [replace(event, answers={}, names="", organizer="") for event in desk.events()]


def act(desk, tool, args, beside=None):
    """Approves a call about the event or its second occurrence, in the request of `beside`."""
    named = {} if tool == CREATE else {"event_id": desk.events()[:2][-1].id}
    service = desk.rig.service
    called = KINDS[tool].resolve(named | args, service.now(), service.accounts)
    kind, effect = review.look(service, called)
    with service.write() as tx:
        request = tx.requests.get(beside.request_id) if beside else ended_request(tx)
        action = tx.actions.add(request, tool, effect, role=kind.role)
    return desk.rig.decide(action, "approve")


def sequences(smtp):
    return [int(itip(mail).events[0].get("SEQUENCE", 0)) for mail in smtp.mails]


@pytest.mark.parametrize("case", CASES)
def test_the_calendar_is_as_before_and_the_card_says_who_is_mailed(desk, smtp, case):
    parts, tool, args, expected = CASES[case]
    if parts:
        desk.add(*parts)
    before = shown(desk)
    action = act(desk, tool, args)
    changed, earlier = shown(desk), sequences(smtp)
    smtp.envelopes.clear()

    card = reverse(desk.rig, action)
    assert (shown(desk), smtp.mails) == (changed, [])
    assert desk.kind(card).people() == list(dict.fromkeys(to for _, to in expected))

    assert desk.rig.decide(card, "approve").status == "done"
    assert shown(desk) == before != changed
    assert delivered(smtp) == expected
    if expected and REPLY not in expected:
        assert sequences(smtp)[0] > max(earlier)


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", ["swap guests", "move onwards", "cancel one", "cancel all", "answer one", "leave"]
)
def test_a_server_that_schedules_mails_the_reverse_itself(open_desk, cyrus, me, smtp, case):
    desk, (parts, tool, args, expected) = open_desk(caldav_url=me.url_with_login), CASES[case]
    me.know_as("me@example.org")
    if parts:
        desk.add(*parts)
    before = shown(desk)
    action = act(desk, tool, args)
    cyrus.smtp.envelopes.clear()

    take_back(desk.rig, action)
    assert shown(desk) == before
    assert (set(cyrus.mailed), smtp.mails) == (set(expected), [])


@pytest.mark.parametrize("case", CASES)
def test_exchange_takes_it_back_or_the_reason_is_given(
    open_desk, outlook, at_microsoft, smtp, case
):
    desk, (parts, tool, args, expected) = open_desk(**at_microsoft), CASES[case]
    if parts:
        outlook.put(*parts)
    before, in_outlook = shown(desk), outlook.shows()
    action = act(desk, tool, args)
    outlook.calendars.mails.clear()

    if case in NOT_AT_EXCHANGE:
        assert NOT_AT_EXCHANGE[case] in why_not(desk.rig, action)
        return
    take_back(desk.rig, action)
    assert (shown(desk), outlook.shows(), smtp.mails) == (before, in_outlook, [])
    mailed = {(each.method, each.to) for each in outlook.calendars.mails}
    assert mailed >= set(expected)
    assert {to for _, to in mailed} == {to for _, to in expected}
