from types import SimpleNamespace

import pytest

from assistant.actions import load
from assistant.features.routines import service as routines
from tests.support.model_server import call
from tests.support.rig import at_fault, codes
from tests.support.rules_and_tokens import add_rule

ASKED = "Every weekday at 7, brief me"
WEEKDAYS = call("schedule_routine", text="Brief me", cron="0 7 * * 1-5")
ONCE = call("schedule_routine", text="Brief me", at="tomorrow at 9am")


def test_a_proposed_routine_waits_for_the_owner_whatever_the_rules(scripted, model):
    add_rule(scripted, "events", "Events")
    add_rule(scripted, "filing", "Filing", folder="archive")
    add_rule(scripted, "mail", "Mail", addresses="example.org")
    model.script(supervisor=[WEEKDAYS, "Scheduled."])
    action, now = scripted.proposal(ASKED), scripted.service.now()
    shown = load(action, now).preview(now)
    assert (action.status, codes(action), routines.every(scripted.service)) == ("pending", [], [])
    assert shown.title == "At 07:00 on Monday through Friday"
    assert [fact.text.split()[0] for fact in shown.facts] == ["Thursday", "Friday", "Monday"]

    with at_fault("cron"):
        scripted.record(action, "edit", args={"cron": "at eight"})
    assert scripted.decide(action, "edit", args={"cron": "0 8 * * 1-5"}).status == "done"
    [routine] = routines.every(scripted.service)
    assert (routine.text, routine.schedule.expression) == ("Brief me", "0 8 * * 1-5")


@pytest.mark.parametrize(
    ("timing", "told"), [({}, "either a time or"), ({"at": "2027-01-05T09:00"}, "has passed")]
)
def test_a_bad_schedule_goes_back_to_the_model(scripted, model, timing, told):
    model.script(supervisor=[call("schedule_routine", text="Brief me", **timing), "When?"])
    assert scripted.ask(ASKED).actions == ()
    assert told in model.last("supervisor")


def test_a_single_run_that_is_approved_late_warns_and_is_made_once(scripted, model):
    model.script(supervisor=[ONCE, "Scheduled."])
    action, service = scripted.proposal("Brief me tomorrow at 9am"), scripted.service
    assert action.effect.args["at"] == "2027-01-07T09:00:00+01:00"
    scripted.clock.pass_(days=2)
    assert codes(scripted.action(action)) == ["past"]
    scripted.decide(action, "approve")
    routines.fire_due(service)

    [step] = load(action, service.now()).steps()
    step.perform(SimpleNamespace(action=action, now=service.now(), write=service.write))
    assert [routine.status for routine in routines.every(service)] == ["ended"]


def test_a_run_knows_that_it_is_one_and_a_routine_that_it_proposes_warns(scripted, model):
    run = routines.run_now(scripted.service, routines.add(scripted.service, ASKED, at="5pm").id)
    with scripted.service.write() as tx:
        tx.threads.make_private(run.thread_id)
    model.script(supervisor=[WEEKDAYS, "Gladly."])
    scripted.work()
    assert codes(scripted.request(run).actions[0]) == ["not_asked", "others_words"]
    scripted.ask("Thank you", run.thread_id)
    prompts = [each["messages"][-1]["content"] for each in model.received["supervisor"]]
    assert ["already scheduled" in prompt for prompt in prompts] == [True, False]
