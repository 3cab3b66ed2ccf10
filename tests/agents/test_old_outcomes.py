from tests.support.databases import database  # noqa: F401
from tests.support.long_threads import sent, start, talk  # noqa: F401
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
