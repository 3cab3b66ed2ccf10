"""No agent hears a delegate for whom it does not work, and a delegate's never hears the owner."""

import pytest

from assistant.features.rules import service as rules
from assistant.service.decisions import reversing, setbacks
from tests.support.delegated import SUPERVISOR, Helper, heard
from tests.support.model_server import call
from tests.support.offers import arrange, host, picks  # noqa: F401
from tests.support.rig import OWNER, refused
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.teams import all_sent

STEER = "qqsteer"


@pytest.fixture(autouse=True)
def _told_apart(model):
    model.prompts["supervisor"] = SUPERVISOR


@pytest.mark.parametrize(
    ("decision", "details", "told"),
    [
        ("approve", {}, "delegate Pat, and not the person, has approved it"),
        ("reject", {"message": STEER}, "delegate Pat, and not the person, has rejected it"),
        (
            "edit",
            {"args": {"title": STEER, "start_time": "2027-01-13 09:00"}},
            "start_time (now 2027-01-13T09:00:00+01:00), title (you are not told how)",
        ),
    ],
)
def test_the_owners_agents_learn_who_decided_and_none_of_their_words(
    scripted, model, decision, details, told
):
    model.script(supervisor=[TO_CALENDAR, "Seen.", "Fine."], calendar=[event(), "Seen."])
    card = scripted.proposal("Book the review")
    Helper(scripted, "Pat", "calendar").decide(card, decision, **details)
    assert told in model.last("calendar")
    assert told in model.last("supervisor")
    scripted.ask("What came of it?", card.thread_id)
    assert told in all_sent(model, "supervisor")
    assert STEER not in heard(model)
    assert "The person changed" not in heard(model)


def test_a_summary_and_a_card_that_is_proposed_again_hold_none_of_them(open_rig, smtp, model):
    usual = {"smtp_url": smtp.url, "model": "scripted", "openai_base_url": model.url}
    rig = open_rig(**usual, context_tokens=8000)
    model.prompts["notes"] = "You keep the notes"
    model.script(supervisor=[TO_EMAIL, "Failed."], email=[mail(), "Failed."])
    card = rig.proposal("Remind Bob")
    smtp.refuse["bob@example.com"] = "550 No such user"
    failed = Helper(rig, "Pat", "mail").decide(card, "edit", args={"subject": STEER, "body": STEER})
    assert failed.status == "failed"
    again = setbacks.propose_again(rig.service, failed.id, failed.revision, {}, OWNER)
    assert again.proposed_args["body"] == STEER
    model.script(supervisor=["Fine."] * 3, notes=["Noted."])
    for _ in range(3):
        rig.ask("Words " * 600, card.thread_id)
    assert "Mockups" in all_sent(model, "notes")
    assert STEER not in heard(model)


def test_a_delegates_agents_hear_them_but_neither_the_owner_nor_another_delegate(scripted, model):
    pat, sam = Helper(scripted, "Pat", "mail"), Helper(scripted, "Sam qqname", "mail")
    three = [mail(subject=each) for each in ("One", "Two", "Three")]
    model.script(supervisor=[TO_EMAIL, "Seen.", "Fine."], email=[three, "Seen."])
    request = pat.ask("Remind Bob")
    one, two, three = request.actions
    scripted.record(one, "reject", message="qqreason")
    sam.record(two, "edit", args={"body": STEER})
    pat.decide(three, "reject", message="Make it shorter")
    pat.ask("What came of it?", request.thread_id)
    for told in ("The owner has rejected it", "Another delegate has approved", "Make it shorter"):
        assert told in all_sent(model, "email")
        assert told in all_sent(model, "supervisor")
    assert "qq" not in heard(model)


def test_the_reverse_of_a_delegates_event_is_retold_without_its_words(scripted, model):
    model.script(supervisor=[TO_CALENDAR, "Done.", "Fine."], calendar=[event(title=STEER), "Done."])
    pat = Helper(scripted, "Pat", "calendar")
    done = pat.decide(pat.ask("Book it").actions[0], "approve")
    card = reversing.reverse(scripted.service, done.id, done.revision, OWNER)
    assert STEER in card.effect.headline
    model.received.clear()
    scripted.ask("What is this?", card.thread_id)
    assert STEER not in heard(model)


def test_a_block_does_not_tell_its_name(scripted, model):
    rules.add(scripted.service, rules.NewRule("block", "qqrule", tools=["send_email"]), OWNER)
    model.script(supervisor=[TO_EMAIL, "No."], email=[mail(), "No."])
    Helper(scripted, "Pat", "mail").ask("Remind Bob")
    assert "standing rule" in model.last("email")
    assert "qq" not in heard(model)


def test_only_the_delegate_answers_their_agents_question(scripted, model):
    pat = Helper(scripted, "Pat", "mail")
    model.script(supervisor=[TO_EMAIL, "Fine."], email=[call("ask_user", question="Who?"), "Fine."])
    [question] = pat.ask("Remind him").actions
    with refused("forbidden"):
        scripted.decide(question, "respond", message="qqanswer")
    pat.decide(question, "respond", message="Bob")
    assert model.last("email") == "Bob"


def test_the_model_that_reads_a_guests_answer_gets_no_offer_of_a_delegates(host):
    pat = Helper(host.rig, "Pat", "calendar")
    host.model.script(supervisor=[TO_CALENDAR, "Sent."], calendar=[arrange(body=STEER, final=True)])
    [card] = pat.ask("Find a time with Ann").actions
    assert pat.decide(card, "approve").status == "done"
    host.look()
    [booking] = host.answer(reading=picks(2))
    assert STEER not in all_sent(host.model, "reader")
    assert pat.decide(booking, "approve").status == "done"
    assert host.meetings == [("Kick-off", "Tue 12 12:00")]


def test_the_owners_agents_hear_no_words_of_a_delegates_offer_in_its_later_cards(host):
    pat, model = Helper(host.rig, "Pat", "calendar"), host.model
    offer = arrange(title=STEER, nudge=STEER, final=True)
    model.script(supervisor=[TO_CALENDAR, "Sent."], calendar=[offer])
    pat.decide(pat.ask("Find a time with Ann").actions[0], "approve")
    host.look()
    host.look(days=3)
    [nudge] = host.cards
    [booking] = host.answer(reading=picks(2))
    model.received.clear()
    for card in (nudge, booking):
        assert STEER in str(card.effect.args)
        model.script(supervisor=["Fine."])
        host.rig.ask("What is this?", card.thread_id)
        assert "a card in a delegate's words" in all_sent(model, "supervisor")
    assert "2027-01-12T12:00" in all_sent(model, "supervisor")
    assert STEER not in heard(model)
