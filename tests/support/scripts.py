"""Steps for the scripted model that many tests need."""

from tests.support.model_server import call

TO_EMAIL = call("manage_email", request="Remind Bob")
TO_CALENDAR = call("schedule_event", request="Book the review")


def mail(**changes):
    args = {"to": ["bob@example.com"], "subject": "Mockups", "body": "Bring them."}
    return call("send_email", **{**args, **changes})


def event(**changes):
    args = {
        "title": "Design review",
        "start_time": "next Tuesday at 2pm",
        "end_time": "1 hour",
        "attendees": ["bob@example.com"],
    }
    return call("create_calendar_event", **{**args, **changes})


def main_job(model):
    model.script(
        supervisor=[[TO_CALENDAR, TO_EMAIL], "All handled."],
        calendar=[event(), "Calendar finished."],
        email=[mail(), "Email finished."],
    )
