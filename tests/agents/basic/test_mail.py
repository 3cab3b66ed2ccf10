from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.agents.basic.clause import Call, NotUnderstood
from assistant.agents.basic.parser import interpret

FRIDAY = datetime(2026, 12, 25, 10, 0, tzinfo=ZoneInfo("America/New_York"))
ANN, BOB = "ann@example.com", "bob@example.com"


@pytest.mark.parametrize(
    ("text", "subject", "body"),
    [
        (f"email {BOB} saying I'm running late", "I'm running late", "I'm running late"),
        (f"please email {BOB} that the deck is in", "The deck is in", "the deck is in"),
        (f"Send {BOB} a quick note to say Thanks!", "Thanks!", "Thanks!"),
        (f"email {BOB} about the budget: Can we cut 5%?", "The budget", "Can we cut 5%?"),
        (f"email {BOB} about lunch tomorrow saying I'm in", "Lunch tomorrow", "I'm in"),
        (f"email {BOB} subject: Hello body: How are you?", "Hello", "How are you?"),
        (f'email {BOB} "hello there" with subject "Hi"', "Hi", "hello there"),
        (f'send "On my way" to {BOB}', "On my way", "On my way"),
        (
            f"Write to {BOB}:\nHi Bob,\n\nIt's  DONE.\nAnn",
            "It's DONE",
            "Hi Bob,\n\nIt's  DONE.\nAnn",
        ),
        (f"tell {BOB} I'll be late", "I'll be late", "I'll be late"),
        (f"tell {BOB} tomorrow is fine", "Tomorrow is fine", "tomorrow is fine"),
        (f"tell {BOB} not to come", "Please do not come", "Please do not come."),
        (f"let {BOB} know Room 4 is taken", "Room 4 is taken", "Room 4 is taken"),
        (f"Email {BOB} and ask him to call me", "Please call me", "Please call me."),
        (f"ask {BOB} to send the report", "Please send the report", "Please send the report."),
        (f"ask {BOB} for notes", "Could I ask you for notes?", "Could I ask you for notes?"),
        (f"remind {BOB} to pay", "Reminder: Pay", "Please remember to pay."),
        (f"send {BOB} an email reminder to pay please", "Reminder: Pay", "Please remember to pay."),
        (f"remind {BOB} about tax", "Reminder: Tax", "This is a reminder about tax."),
        (
            f"ask {BOB} if Friday works",
            "Could you let me know if Friday works?",
            "Could you let me know if Friday works?",
        ),
    ],
)
def test_a_mail_keeps_the_persons_words(text, subject, body):
    assert interpret(text, FRIDAY) == [
        Call("send_email", {"to": [BOB], "subject": subject, "body": body})
    ]


@pytest.mark.parametrize(
    ("text", "body"),
    [
        (f"tell {BOB} I will check and let you know", "I will check and let you know"),
        (f"tell {BOB}, I'm late and sorry", "I'm late and sorry"),
        (f"tell {BOB} Ann and Joe are late", "Ann and Joe are late"),
        (f"tell {BOB} on my way to the office", "on my way to the office"),
        (f"ask {BOB} to sign it and send it back", "Please sign it and send it back."),
        (f"ask {BOB} to read it and add a comment", "Please read it and add a comment."),
        (f"ask {BOB} for the meeting notes", "Could I ask you for the meeting notes?"),
    ],
)
def test_words_that_only_resemble_an_instruction_stay_in_the_text(text, body):
    [step] = interpret(text, FRIDAY)
    assert step.args["body"] == body


@pytest.mark.parametrize(
    ("text", "body"),
    [
        (f"email {BOB} a reminder to\nbring the mockups", "Please remember to bring the mockups."),
        (f"ask {BOB} to call \r\nAnn", "Please call Ann."),
        (f"ask {BOB} to bring\n- pens\n- paper", "Please bring\n- pens\n- paper."),
        (f"email {BOB} saying Hi,\nthe deck\nis in\nAnn", "Hi,\nthe deck is in\nAnn"),
        (f'email {BOB} saying "the deck\nis in"', "the deck\nis in"),
        (f"email {BOB}: milk\neggs", "milk\neggs"),
    ],
)
def test_a_break_in_mid_sentence_is_kept_only_in_exact_text(text, body):
    [step] = interpret(text, FRIDAY)
    assert step.args["body"] == body


def test_recipients_copies_subject_and_body_can_all_be_given():
    text = 'send an email to a@x.org and b@x.org, cc c@x.org, with subject "X" and body "Y\nZ"'
    args = {"to": ["a@x.org", "b@x.org"], "cc": ["c@x.org"], "subject": "X", "body": "Y\nZ"}
    assert interpret(text, FRIDAY) == [Call("send_email", args)]


@pytest.mark.parametrize(
    ("frame", "body"),
    [
        ("saying {}", f"please schedule a meeting tomorrow at 2pm with {ANN}"),
        ("saying: {}", f"don't cancel if it rains, and email {ANN} the notes every Monday"),
        ('saying "{}"', f"Hi. Then schedule a call tomorrow at 2pm and cc {ANN}"),
        ("about plans: {}", f"Hi. Email {ANN} saying yes and book a call with him Monday at 2pm"),
    ],
)
def test_commands_and_addresses_in_a_body_are_only_text(frame, body):
    [step] = interpret(f"email {BOB} {frame.format(body)}", FRIDAY)
    assert (step.args["to"], step.args["body"], step.args.get("cc")) == ([BOB], body, None)


REVIEW = Call(
    "create_calendar_event",
    {
        "title": "Design review",
        "start_time": "2026-12-29T14:00:00-05:00",
        "end_time": "2026-12-29T15:00:00-05:00",
        "attendees": [BOB],
    },
)
REMINDER = Call(
    "send_email",
    {
        "to": [BOB],
        "subject": "Reminder: Design review",
        "body": "Please remember to bring the mockups.\n\n"
        "Design review: Tuesday 29 December 2026, 14:00–15:00 (EST)",
    },
)


@pytest.mark.parametrize("joiner", [" and ", ", then ", ". ", ". Also, please ", "\n"])
def test_a_mail_after_an_event_goes_to_its_guest_and_names_its_time(joiner):
    text = (
        f"Schedule a design review next Tuesday at 2pm with {BOB}{joiner}"
        "email him a reminder to bring the mockups"
    )
    assert interpret(text, FRIDAY) == [REVIEW, REMINDER]


@pytest.mark.parametrize(("reader", "guest"), [(BOB, "him"), ("him", BOB), (BOB, BOB)])
def test_the_mail_can_come_before_the_event(reader, guest):
    text = (
        f"Remind {reader} to bring the mockups and "
        f"schedule a design review with {guest} next Tuesday at 2pm"
    )
    assert interpret(text, FRIDAY) == [REMINDER, REVIEW]


@pytest.mark.parametrize("message", ['"the deck is ready",', "the deck is ready"])
def test_an_event_can_follow_a_message_that_has_clearly_ended(message):
    mail, event = interpret(f"email {BOB} saying {message} then book lunch Monday at noon", FRIDAY)
    assert (mail.args["body"], event.args["title"]) == ("the deck is ready", "Lunch")
    assert event.args["attendees"] == []


@pytest.mark.parametrize("pronoun", ["them", "everyone"])
def test_a_plural_pronoun_means_every_guest(pronoun):
    text = f"Book a sync with {ANN} and {BOB} Monday at 10am and email {pronoun} about it"
    assert interpret(text, FRIDAY)[1].args == {
        "to": [ANN, BOB],
        "subject": "Sync",
        "body": "Sync: Monday 28 December 2026, 10:00–11:00 (EST)",
    }


def test_a_mail_to_somebody_not_invited_does_not_reveal_the_event():
    text = f"Book an interview with {ANN} Monday at 10am and tell {BOB} I'm busy"
    assert interpret(text, FRIDAY)[1].args == {
        "to": [BOB],
        "subject": "I'm busy",
        "body": "I'm busy",
    }


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("email Bob saying hi", "email address"),
        (f"email Bob saying write to {ANN}", "email address"),
        (f"email {BOB} and Sam saying hi", "email address"),
        (f"tell {BOB}, Ann and Joe that I'm late", "email address"),
        (f"tell {BOB}, Ann that I'm late", "email address"),
        (f"tell {BOB} and Ann the meeting is off", "email address"),
        (f"tell {BOB} I'm late and ask {ANN} to start without me", "text ends"),
        (f"tell {BOB} I'm late and tell {ANN} I'm early", "text ends"),
        (f"tell {BOB} I'm late\nask {ANN} to start", "text ends"),
        (f"tell {BOB} I'm late and email Ann", "text ends"),
        (f"tell {BOB} I'm late, then let Ann know", "text ends"),
        (f"email {BOB} saying I'm late and send the notes to {ANN}", "text ends"),
        (f"tell {BOB} the meeting is off and remove it from my calendar", "text ends"),
        (f"tell {BOB} I can't come and cancel the meeting", "text ends"),
        (f"ask {BOB} to stay home and take it off my calendar", "text ends"),
        (f"tell {BOB} I'm late and schedule a call with him", "text ends"),
        (f"remind {BOB} at 5pm about the report", "later time"),
        (f"remind {BOB} tomorrow about the report", "later time"),
        (f"tell {BOB} after lunch that I'm out", "later time"),
        (f"ask {BOB} for a meeting tomorrow", "an event or a mail"),
        ("email him saying hi", 'who "him" is'),
        (f"email {BOB}", "nothing to say"),
        (f"email {BOB} about the budget", "nothing to say"),
        (f'email {BOB} saying ""', "nothing to say"),
        (f"email {BOB} the report", "unclear"),
        (f"tell {BOB} a joke", "what the mail should say"),
        (f"ask {BOB} to bring his laptop", 'whether "his"'),
        (f"don't email {BOB} saying hi", "what not to do"),
        (f"email {BOB} tomorrow saying hi", "later time"),
        (f"book a call Monday 2pm with {BOB} and remind him an hour before", "later time"),
        (f"book a call Monday 2pm with {BOB} and remind him the day before to pay", "later time"),
        (f"remind {BOB} on Monday to pay", "later time"),
        ("remind me to call the bank tomorrow at 5pm", "Reminders to yourself"),
        (f"email {BOB} bcc {ANN} saying hi", "Bcc"),
        (f"email {BOB} about pay, bcc {ANN} saying hi", "where the subject ends"),
        (f'email {BOB} saying "hi" and attach the report', "Attachments"),
        (f"forward the invoice to {BOB}", "forwarding"),
        (f"reply to {BOB} saying yes", "replying"),
        (f"email {BOB} saying hi, cc {ANN}", "where the mail's text ends"),
        (f"email {BOB} saying hi and email {ANN} saying bye", "where the mail's text ends"),
        (f"email {BOB} saying I'm out and cancel my 3pm", "where the mail's text ends"),
        (f"email {BOB} saying I will read it and book a call Monday at 2pm", "text ends"),
        (f"book a call Monday at 2pm with {ANN} and {BOB} and tell him hi", "which guests"),
        (f"book a call Monday at 2pm with Sam and {ANN} and tell him hi", "which guests"),
        ("book lunch with Sam Monday at noon and email him saying hi", 'who "him" is'),
        (f"book a call Monday at 2 with {BOB} and email him saying hi", "am or pm"),
        (f"book a call Monday at 2pm with {BOB} and email Sam saying hi", "email address"),
    ],
)
def test_an_uncertain_mail_refuses_the_whole_request(text, cause):
    with pytest.raises(NotUnderstood, match=cause):
        interpret(text, FRIDAY)
