"""Requests that have ended in each way, made in basic mode against the real SMTP server."""

from assistant.service.decisions import decide, setbacks, settling
from assistant.service.requests import submit
from tests.support.rig import MAIL, MAIN_JOB, OWNER, by_tool
from tests.support.smtp_server import DROP_AFTER_STORING

TO_TWO = 'Email bob@example.com and carl@example.com with subject "Hi" and body "Hello"'
REFUSAL, NOT_NOW = "550 5.7.1 Blocked", "451 4.3.0 Try later"


def undo(rig, action):
    return decide.undo(rig.service, action.id, rig.action(action).revision, OWNER)


def again(rig, action, **changes):
    return setbacks.propose_again(rig.service, action.id, action.revision, changes, OWNER)


def settle(rig, action, word):
    settling.settle(rig.service, action.id, word, action.revision, OWNER)
    rig.work()
    return rig.action(action)


def cancel(rig, action):
    submit.cancel(rig.service, action.request_id, OWNER)
    rig.work()
    return rig.action(action)


def waiting(rig, smtp):
    return rig.proposal(MAIL)


def sent(rig, smtp):
    return rig.decide(rig.proposal(MAIL), "approve")


def rejected(rig, smtp):
    return rig.decide(rig.proposal(MAIL), "reject")


def cancelled(rig, smtp):
    return cancel(rig, rig.proposal(MAIL))


def refused(rig, smtp):
    smtp.faults.append(REFUSAL)
    return sent(rig, smtp)


def refused_then_sent(rig, smtp):
    return rig.decide(again(rig, refused(rig, smtp)), "approve")


def refused_and_waiting_again(rig, smtp):
    return again(rig, refused(rig, smtp))


def half_sent(rig, smtp):
    smtp.refuse["carl@example.com"] = REFUSAL
    return rig.decide(rig.proposal(TO_TWO), "approve")


def half_sent_then_completed(rig, smtp):
    return rig.decide(again(rig, half_sent(rig, smtp), to=["karl@example.com"]), "approve")


def half_sent_and_the_rest_rejected(rig, smtp):
    return rig.decide(again(rig, half_sent(rig, smtp)), "reject")


def unknown(rig, smtp):
    smtp.faults.append(DROP_AFTER_STORING)
    return sent(rig, smtp)


def unknown_and_left(rig, smtp):
    return settle(rig, unknown(rig, smtp), "abandoned")


def unknown_and_arrived(rig, smtp):
    return settle(rig, unknown(rig, smtp), "done")


def later(rig, smtp):
    return rig.decide(rig.proposal(MAIL), "approve", send_at="Friday at 9am")


def later_then_rejected(rig, smtp):
    return rig.decide(undo(rig, later(rig, smtp)), "reject")


def later_then_cancelled(rig, smtp):
    return cancel(rig, later(rig, smtp))


def booked_and_mail_rejected(rig, smtp):
    event, mail = by_tool(rig.ask(MAIN_JOB))
    rig.decide(event, "approve")
    return rig.decide(rig.action(mail), "reject")


def booked_and_mail_refused(rig, smtp):
    event, mail = by_tool(rig.ask(MAIN_JOB))
    rig.decide(event, "approve")
    smtp.faults.append(REFUSAL)
    return rig.decide(rig.action(mail), "approve")


def booked_then_cancelled(rig, smtp):
    event, _ = by_tool(rig.ask(MAIN_JOB))
    return cancel(rig, rig.decide(event, "approve"))


def invitation_put_off(rig, smtp):
    """The event is in the calendar, its invitation waits for a retry, and the mail for both."""
    event, mail = by_tool(rig.ask(MAIN_JOB))
    smtp.faults.append(NOT_NOW)
    rig.record(mail, "approve")
    return rig.decide(event, "approve")


def invitation_refused_and_mail_held(rig, smtp):
    event, mail = by_tool(rig.ask(MAIN_JOB))
    smtp.faults.append(REFUSAL)
    rig.record(mail, "approve")
    return rig.decide(event, "approve")
