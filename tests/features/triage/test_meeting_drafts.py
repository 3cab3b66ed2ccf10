"""A draft that offers times holds them, and leaves the answer to its offer."""

import re
from dataclasses import asdict, replace

import pytest

from assistant.actions import load
from assistant.service.decisions import setbacks
from tests.support import calendar_mails
from tests.support.inbox import deliver
from tests.support.offers import ANN, Host, picks
from tests.support.rig import OWNER, codes
from tests.support.triage import reply, verdict

TIMES = ["Thu 07 09:00", "Fri 08 09:00", "Mon 11 09:00"]


@pytest.fixture
def desk(local_desk):
    local_desk.turn_on()
    local_desk.work()
    return local_desk


@pytest.fixture
def host(desk, smtp):
    return Host(lambda: desk.rig, desk.model, smtp, desk.account)


def draft(desk, subject="Re: Catch up", wishes=()):
    message_id = desk.deliver(subject, date="6 Jan 2027 09:00:00 +0100")

    def offering():
        times = re.findall(r"^- (.+?)–", desk.model.last("email"), re.MULTILINE)
        return reply(message_id, "\n".join(times))

    meeting = verdict("respond", meeting=True, meeting_times=list(wishes))
    desk.model.script(triage=[meeting], email=[offering])
    desk.work()
    return desk.cards()[-1]


def send(host, card, *args, **details):
    done = host.approve(card, *args, **details)
    host.model.script(email=["Done."])
    host.rig.work()
    return done


def test_a_meeting_draft_shows_its_holds_and_its_answer_is_booked_and_not_drafted(desk, host):
    card = draft(desk)
    facts = load(card, desk.service.now()).preview(desk.service.now()).facts
    assert [each.label for each in facts if each.label.startswith("Hold")] == [
        *("Hold 1", "Hold 2", "Hold 3", "Holds lapse")
    ]
    assert (host.holds, send(host, card).status, host.holds) == ([], "done", TIMES)

    host.receive(reading=picks(2))
    desk.work()
    assert desk.verdicts()[-1] == ("Re: Catch up", "ignore")
    host.look()
    host.rig.decide(*host.cards, "approve")
    assert (host.meetings, host.holds) == ([("Catch up", "Fri 08 09:00")], [])


def test_an_answer_that_was_booked_before_its_turn_gets_no_draft_either(desk, host):
    send(host, draft(desk))
    host.rig.record(*host.answer(reading=picks(2)), "approve")
    host.rig.work()
    desk.work()
    assert (desk.verdicts()[-1][1], host.cards) == ("ignore", [])


@pytest.mark.parametrize(
    ("edit", "holds"),
    [
        ({"body": "Only 8 January at 9:00."}, ["Fri 08 09:00"]),
        ({"body": "7 January at 9:00, 8 January at 14:00, or 11 January at 9:00?"}, TIMES[::2]),
        ({"body": "I will call you."}, []),
        ({"draft": True}, []),
    ],
)
def test_only_the_times_that_the_owner_lets_go_out_are_held(desk, host, edit, holds):
    assert send(host, draft(desk), "edit", args=edit).status == "done"
    assert (host.holds, len(host.offers)) == (holds, bool(holds))


def test_a_time_that_is_lost_while_the_draft_waits_brings_it_back(desk, host):
    card = draft(desk)
    host.add("Dentist", "2027-01-08T09:00", "2027-01-08T10:00")
    host.rig.clock.pass_(days=1)
    back = host.approve(card)
    assert (back.status, codes(back), host.smtp.mails) == ("pending", ["past", "clash"], [])


def test_a_refused_draft_keeps_no_hold_until_it_is_proposed_again(desk, host):
    host.smtp.refuse[ANN] = "550 Mailbox full"
    failed = send(host, draft(desk))
    assert host.holds == []
    host.smtp.refuse.clear()
    host.approve(setbacks.propose_again(desk.service, failed.id, failed.revision, {}, OWNER))
    assert (host.holds, len(host.smtp.mails)) == (TIMES, 1)


def test_a_draft_that_names_a_time_held_for_the_same_person_takes_that_offers_place(desk, host):
    send(host, draft(desk))
    send(host, draft(desk, "Friday it is", ["2027-01-08T09:00"]))
    assert (host.holds, len(host.smtp.mails)) == (["Fri 08 09:00"], 2)


def test_a_draft_about_another_meeting_leaves_the_same_persons_offer_alone(desk, host):
    send(host, draft(desk))
    send(host, draft(desk, "Budget"))
    assert ([each.status for each in host.offers], len(set(host.holds))) == (["open"] * 2, 6)


def test_a_time_today_leaves_time_to_answer(desk):
    assert draft(desk, wishes=["2027-01-06"]).effect.args["body"].endswith("6 January 2027, 12:00")


def test_a_draft_of_an_earlier_release_goes_as_it_was_shown(desk, host):
    card = draft(desk)
    terms = {name: value for name, value in card.effect.terms.items() if name != "offer"}
    with desk.rig.ledger.write() as tx:
        tx.actions.update(card, effect=asdict(replace(card.effect, terms=terms)))
    assert (send(host, card).status, host.holds) == ("done", [])


def test_a_mailed_invitation_is_told_of_without_a_model_and_its_time_is_not_offered(desk, host):
    deliver(desk.rig, calendar_mails.request())  # Tuesday 12 January, 10:00
    desk.work()
    assert ([each.verdict for each in desk.listed()], host.cards) == (["notify"], [])
    card = draft(desk, wishes=["2027-01-12T10:00", "2027-01-12T15:00"])
    assert card.effect.args["body"] == "Tuesday 12 January 2027, 15:00"


@pytest.mark.parametrize(("said", "recorded"), [("respond", "notify"), ("ignore", "ignore")])
def test_instructions_apply_to_a_mailed_invitation_but_it_gets_no_draft(desk, said, recorded):
    desk.turn_on("Answer everyone, and ignore reviews.")
    deliver(desk.rig, calendar_mails.request())
    desk.model.script(triage=[verdict(said)])
    desk.work()
    assert ([each.verdict for each in desk.listed()], desk.cards()) == ([recorded], [])
