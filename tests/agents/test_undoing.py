"""Taking back by asking, with a model and in basic mode."""

import json

import pytest

from assistant.agents.basic.undoing import to_take_back
from assistant.features.routines import service as routines
from assistant.ledger.records import Actor
from assistant.service.decisions.decide import Decision, decide
from assistant.service.requests.outcome import NOTHING, outcome
from assistant.service.requests.submit import submit
from tests.support import plans
from tests.support.clutter import local  # noqa: F401
from tests.support.marked_world import actor, for_delegate
from tests.support.model_server import call
from tests.support.reversals import reverse
from tests.support.rig import EVENT, MAIL, MAIN_JOB, OWNER, by_tool
from tests.support.rules_and_tokens import add_token

LUNCH = "Schedule a lunch on Friday at 1pm"
DENTIST = plans.EVENT | {"title": "Dentist", "attendees": []}


def do(rig, text, thread_id=None, by=None):
    request = asked(rig, text, thread_id, by)
    for action in request.actions:
        rig.record(rig.action(action), "approve")
    rig.work()
    return rig.request(request)


def asked(rig, text, thread_id=None, by=None):
    if not by:
        return rig.ask(text, thread_id)
    request = submit(rig.service, text, by, thread_id)
    rig.work()
    return rig.request(request)


@pytest.mark.parametrize("same_thread", [True, False])
def test_undo_that_takes_back_a_plan_and_the_outcome_tells_of_the_sent_mail(rig, same_thread):
    plan = do(rig, MAIN_JOB)
    request = rig.ask("Undo that", plan.thread_id if same_thread else None)
    [card] = request.actions
    assert (request.status, card.status, len(rig.events())) == ("waiting", "pending", 1)
    rig.decide(card, "approve")
    request = rig.request(request)
    assert (request.status, rig.events()) == ("done", ())
    assert "Cannot be taken back: 1 mail. A sent mail cannot be recalled." in outcome(request)
    assert "cannot be recalled" in request.answer


def test_the_outcome_tells_the_truth_whatever_the_model_answers(scripted, model):
    plans.approved(scripted, plans.MAIL)
    model.script(supervisor=[call("take_back"), call("take_back"), "I have recalled it."])
    request = scripted.ask("Get that back")
    assert "A sent mail cannot be recalled." in model.last("supervisor")
    assert (
        outcome(request)
        == f"{NOTHING} Cannot be taken back: 1 mail. A sent mail cannot be recalled."
    )


@pytest.mark.parametrize("order", [1, -1])
def test_one_call_waits_for_all_its_cards_in_any_order_and_a_repeat_makes_none(
    scripted, model, order
):
    plans.approved(scripted, DENTIST, {"tool": "save_contact", "name": "Dr Weber"})
    model.script(supervisor=[call("take_back")])
    request = scripted.ask("Undo that")
    first, second = request.actions[::order]
    scripted.decide(first, "approve")
    assert scripted.request(request).status == "waiting"
    model.script(supervisor=[call("take_back"), "One is undone."])
    scripted.decide(scripted.action(second), "reject")
    told, request = model.last("supervisor"), scripted.request(request)
    assert scripted.action(first).receipt.summary in told
    assert "Rejected, so not done" in told
    assert (request.status, len(request.actions)) == ("done", 2)


def test_words_find_the_one_action_and_never_guess_between_two(scripted, model):
    [made] = plans.approved(scripted, DENTIST)
    move = {"event_id": scripted.events()[0].id, "start_time": "2027-01-13 14:00"}
    [moved] = plans.approved(scripted, {"tool": "update_calendar_event", **move})
    plans.approved(scripted, plans.MAIL)
    model.script(supervisor=[call("take_back", what="dentist"), "Which?"])
    assert scripted.ask("Undo the dentist").actions == ()
    assert all(each.id in model.last("supervisor") for each in (made, moved))
    model.script(supervisor=[call("take_back", what="the move of the dentist")])
    assert scripted.proposal("Undo the move of the dentist").reverses == moved.id
    model.script(supervisor=[call("take_back", what=moved.id), "It waits."])
    assert scripted.ask("Undo the move").actions == ()
    assert "open already" in model.last("supervisor")


def test_words_mean_first_what_this_conversation_has_just_done(rig):
    do(rig, "Schedule a review on Friday at 3pm")
    plan = do(rig, MAIN_JOB)
    request = rig.ask("Undo the review", plan.thread_id)
    assert [it.reverses for it in request.actions] == [by_tool(plan)[0].id]


def test_put_those_back_gives_the_card_of_the_button(local):
    local.newsletters(7)
    filing = local.do(search={"bulk": True}, folder="archive")
    by_button = local.rig.decide(reverse(local.rig, filing), "reject")
    card = local.rig.proposal("Put those back, please")
    assert card.effect == by_button.effect
    local.rig.decide(card, "approve")
    assert len(local.subjects()) == 7


@pytest.mark.parametrize("words", ["undo that", "undo my last change", "undo the review"])
@pytest.mark.parametrize("since", ["same thread", "waits", "rejected"])
def test_nothing_older_is_meant_than_a_card_which_was_not_approved(rig, since, words):
    first = do(rig, EVENT).thread_id
    thread_id = first if since == "same thread" else None
    [newer] = rig.ask("Schedule a review on Friday at 3pm", thread_id).actions
    if since == "rejected":
        rig.decide(newer, "reject")
    request = rig.ask(words, thread_id)
    assert request.actions == ()
    assert "nothing to take back" in request.answer


def test_that_is_what_the_person_did_last_though_an_earlier_mail_has_gone_since(rig):
    rig.decide(rig.proposal(MAIL), "approve", send_at="today at 11am")
    [lunch] = do(rig, LUNCH).actions
    rig.clock.pass_(hours=1)
    rig.work()
    assert rig.proposal("undo that").reverses == lunch.id


def test_the_last_of_a_sort_is_meant_without_asking(rig):
    *_, [lunch], _ = (do(rig, each).actions for each in (EVENT, LUNCH, MAIL))
    assert rig.proposal("undo the last event").reverses == lunch.id


def test_after_someone_elses_work_a_new_conversation_asks(rig):
    thread_id = do(rig, EVENT).thread_id
    pat = actor(for_delegate(rig, "calendar").delegate)
    decide(rig.service, asked(rig, LUNCH, by=pat).actions[0].id, Decision("approve", 1), pat)
    rig.work()
    request = rig.ask("undo that")
    assert (request.actions, request.answer.count("\n- ")) == ((), 2)
    assert len(rig.ask("undo that", thread_id).actions) == 1


def test_a_delegate_who_has_just_decided_the_owners_card_does_not_mean_an_older_one(rig):
    pat = actor(for_delegate(rig, "calendar").delegate)
    do(rig, EVENT, by=pat)
    decide(rig.service, rig.proposal(LUNCH).id, Decision("approve", 1), pat)
    assert asked(rig, "undo that", by=pat).actions == ()


def test_a_chat_asks_if_the_person_has_decided_a_card_of_another_conversation_since(rig):
    in_chat = Actor(OWNER.name, "telegram")
    chat = do(rig, EVENT, by=in_chat).thread_id
    other = do(rig, LUNCH)
    request = asked(rig, "undo that", chat, in_chat)
    assert request.actions == ()
    assert all(title in request.answer for title in ("Review", "Lunch"))
    [as_a_reply] = asked(rig, "undo that", other.thread_id, in_chat).actions
    assert as_a_reply.reverses == other.actions[0].id


def test_a_mail_within_its_undo_delay_is_told_of_at_once_and_after_the_pause(open_rig, model):
    rig = open_rig(undo_seconds=60, model="scripted", openai_base_url=model.url)
    plans.approved(rig, DENTIST, plans.MAIL)
    model.script(supervisor=[call("take_back"), "All is undone."])
    card = rig.proposal("Undo that")
    assert "Undo its approval instead" in card.effect.warnings[0].message
    rig.decide(card, "approve")
    assert "Undo its approval instead" in model.last("supervisor")
    assert "Cannot be taken back: 1 mail" in outcome(rig.request_of(card))
    assert len(model.received["supervisor"]) == 2


def test_asking_again_replaces_the_card_and_an_undo_is_not_undone(rig):
    thread_id = do(rig, EVENT).thread_id
    [first] = rig.ask("undo that", thread_id).actions
    [second] = do(rig, "undo that", thread_id).actions
    assert (rig.action(first).status, second.status) == ("withdrawn", "done")
    assert "ask for it anew" in rig.ask("undo that", thread_id).answer


def test_a_token_and_a_delegate_reach_only_what_they_asked_for(rig):
    pat = actor(for_delegate(rig, "calendar").delegate)
    for hour, by in enumerate([add_token(rig)[0].actor, pat], 1):
        [own] = do(rig, f"Schedule a visit tomorrow at {hour}pm", by=by).actions
        [owners] = do(rig, f"Schedule a secret on Friday at {hour}pm").actions
        for words in ("the secret", owners.id):
            request = asked(rig, f"Undo {words}", by=by)
            assert request.actions == ()
            assert "secret" not in request.answer.lower()
        assert [it.reverses for it in asked(rig, "Undo that", by=by).actions] == [own.id]


def test_the_owners_agents_are_not_told_a_delegates_words(open_rig, rig, model):
    do(rig, "Schedule an xyzzy tomorrow at 2pm", by=actor(for_delegate(rig, "calendar").delegate))
    model.script(supervisor=[call("list_undoable"), "One event."])
    open_rig(model="scripted", openai_base_url=model.url).ask("What was done?")
    assert "that a delegate asked for" in model.last("supervisor")
    assert "xyzzy" not in json.dumps(model.received).lower()


def test_a_routines_run_reaches_nothing_of_the_owners(scripted, model):
    plans.approved(scripted, DENTIST)
    routine = routines.add(scripted.service, "Tidy up", cron="0 7 * * *")
    model.script(supervisor=[[call("take_back"), call("take_back", what=routine.id)], "No."])
    run = routines.run_now(scripted.service, routine.id)
    scripted.work()
    assert scripted.request(run).actions == ()
    assert "Dentist" not in json.dumps(model.received)


def test_a_draft_and_a_preference_say_what_to_do_instead(rig):
    plans.approved(rig, plans.MAIL | {"draft": True}, {"tool": "remember", "text": "Sign as Sam"})
    request = rig.ask("undo that")
    assert "delete it from Drafts" in request.answer
    assert "under Preferences in Settings" in request.answer
    assert "recalled" not in outcome(request)


@pytest.mark.parametrize(
    ("text", "what"),
    [
        ("Oops, undo that!", "that"),
        ("undo", ""),
        ("Could you take it back, please?", "it"),
        ("put those emails back", "those"),
        ("Cancel the follow-up on the budget", "the follow-up on the budget"),
        ("Cancel the dentist", None),
        ("Move it back an hour", None),
        ("Email bob@example.com saying undo that", None),
    ],
)
def test_what_basic_mode_takes_for_it(text, what):
    assert to_take_back(text) == what
