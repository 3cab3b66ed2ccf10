"""What the model is told of a plan, and what its later proposals are born with."""

from assistant.service.decisions import plans
from tests.support.plans import seen, told
from tests.support.rig import MAIN_JOB, OWNER, by_tool, codes
from tests.support.scripts import TO_CALENDAR, TO_EMAIL, event, mail
from tests.support.waiting import wait_for


def test_proposals_in_answer_to_a_note_carry_no_warning_about_the_old_ones(scripted, model):
    def rewritten_mail():
        """Until the new event is there, a mail is rightly warned that the old one is off."""
        wait_for(lambda: len(scripted.request(request).actions) == 3)
        return mail(body="Bring them at 3.")

    model.script(
        supervisor=[[TO_CALENDAR, TO_EMAIL]],
        calendar=[event(), event(start_time="next Tuesday at 3pm")],
        email=[mail(), rewritten_mail],
    )
    request = scripted.ask(MAIN_JOB)
    plans.reject_all(scripted.service, seen(*request.actions), OWNER, "Make it 3pm")
    scripted.work()

    assert "propose a new version" in model.last("calendar")
    first, second = scripted.request(request).actions[2:]
    assert not {"similar", "plan_changed"} & {*codes(first), *codes(second)}


def test_a_mail_rewritten_for_a_changed_event_is_not_warned_of_that_change(scripted, model):
    model.script(
        supervisor=[[TO_CALENDAR, TO_EMAIL]],
        calendar=[event(), "Booked."],
        email=[mail(), mail(body="Bring them at 1.")],
    )
    booking, reminder = by_tool(scripted.ask(MAIN_JOB))
    scripted.decide(booking, "edit", args={"start_time": "2027-01-12 13:00"})
    scripted.decide(scripted.action(reminder), "reject", message="It is at 1 now")
    assert told(scripted, scripted.request_of(booking).actions[2]) == ""


def test_a_mail_proposed_after_its_event_was_rejected_is_warned(scripted, model):
    model.script(supervisor=[TO_CALENDAR, TO_EMAIL], calendar=[event(), "No."], email=[mail()])
    booking = scripted.proposal(MAIN_JOB)
    scripted.decide(booking, "reject", message="I am away")
    assert "was rejected: Event" in told(scripted, scripted.request_of(booking).actions[1])


def test_the_model_is_told_that_a_mail_set_for_later_has_not_gone(scripted, model):
    model.script(supervisor=[TO_EMAIL, "It goes tomorrow."], email=[mail(), "Set."])
    scripted.decide(scripted.proposal(MAIN_JOB), "approve", send_at="tomorrow at 9am")
    assert "set for Thu" in model.last("supervisor")
    assert "It has not been sent yet." in model.last("supervisor")
