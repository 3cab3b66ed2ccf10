from tests.support import stories
from tests.support.databases import database  # noqa: F401
from tests.support.long_threads import sent, start, talk  # noqa: F401
from tests.support.model_server import call
from tests.support.scripts import TO_EMAIL, mail


def test_an_outcome_stays_true_after_its_turn_was_summarised(start, model, clock):
    rig = start()
    model.script(supervisor=[TO_EMAIL, "Set."], email=[mail(), "Set."])
    action = rig.decide(rig.proposal("Remind Bob"), "approve", send_at="tomorrow at 9am")
    talk(rig, 5, thread_id=action.thread_id)
    model.script(notes=["A mail to Bob."], supervisor=["No.", "Yes."])
    rig.ask("Has it gone?", action.thread_id)
    assert "Remind Bob" not in sent(model)
    assert "set for Thursday 7 January 2027, 09:00" in sent(model)

    clock.pass_(days=1)
    rig.work()
    rig.ask("And now?", action.thread_id)
    assert "set for" not in sent(model)
    assert rig.action(action).receipt.summary in sent(model)


def test_a_later_turn_is_told_that_an_answer_has_been_overtaken(scripted, model, smtp):
    model.script(supervisor=[TO_EMAIL, "It failed.", "No.", "Yes."], email=[mail(), "It failed."])
    failed = stories.refused(scripted, smtp)
    scripted.ask("Has it gone?", failed.thread_id)
    assert "was written before" not in sent(model)

    again = scripted.decide(stories.again(scripted, failed), "approve")
    scripted.ask("And now?", failed.thread_id)
    told = sent(model)
    assert told.index("made a new card") < told.index(again.receipt.summary)
    assert told.index("was written before") < told.index("It failed.")


def test_a_lead_hears_of_a_card_that_was_proposed_again_while_its_member_waited(
    scripted, model, smtp
):
    calls = [mail(), call("ask_user", question="Who else?")]
    model.script(supervisor=[TO_EMAIL, "Sent."], email=[calls, "It failed."])
    question, letter = sorted(scripted.ask("Remind Bob").actions, key=lambda each: each.tool)
    smtp.faults.append(stories.REFUSAL)
    again = scripted.decide(stories.again(scripted, scripted.decide(letter, "approve")), "approve")
    scripted.decide(scripted.action(question), "respond", message="Nobody.")
    assert again.receipt.summary in sent(model, roles=("tool",))
