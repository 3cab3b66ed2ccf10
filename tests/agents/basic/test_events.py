from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from assistant.agents.basic.clause import Call, NotUnderstood
from assistant.agents.basic.parser import interpret

FRIDAY = datetime(2026, 12, 25, 10, 0, 30, tzinfo=ZoneInfo("America/New_York"))
ANN, BOB = "ann@example.com", "bob@example.com"


def event(text):
    [step] = interpret(text, FRIDAY)
    assert step.tool == "create_calendar_event"
    return step.args


@pytest.mark.parametrize(
    "text",
    [
        f"Schedule a design review next Tuesday at 2pm with {BOB} in Room 4",
        f"can you please set up a design review in Room 4 with {BOB} at 2pm on Tuesday?",
        f"On Tuesday at 2pm, book a design review with {BOB} in Room 4. Thanks!",
        f"invite {BOB} to a design review in Room 4 on 29 Dec from 2 to 3pm",
        f"Put design review on my calendar Tue 14:00-15:00 in Room 4 and invite {BOB}",
        f"create an event called Design review with {BOB} Dec 29 2pm for an hour in Room 4",
        f"Design review with {BOB} Tuesday 2pm, in Room 4",
    ],
)
def test_the_parts_of_an_event_come_in_any_order(text):
    assert interpret(text, FRIDAY) == [
        Call(
            "create_calendar_event",
            {
                "title": "Design review",
                "start_time": "2026-12-29T14:00:00-05:00",
                "end_time": "2026-12-29T15:00:00-05:00",
                "attendees": [BOB],
                "location": "Room 4",
            },
        )
    ]


@pytest.mark.parametrize(
    ("when", "start", "end"),
    [
        ("tomorrow at 2pm", "12-26T14:00", "12-26T15:00"),
        ("at 3pm", "12-25T15:00", "12-25T16:00"),
        ("tomorrow from 2 to 3pm", "12-26T14:00", "12-26T15:00"),
        ("tomorrow 2-3:30pm", "12-26T14:00", "12-26T15:30"),
        ("Monday 11-1pm", "12-28T11:00", "12-28T13:00"),
        ("Monday 9am–5", "12-28T09:00", "12-28T17:00"),
        ("29 Dec 2-3pm", "12-29T14:00", "12-29T15:00"),
        ("tomorrow between 2 and 4pm", "12-26T14:00", "12-26T16:00"),
        ("tomorrow at 2pm until 4", "12-26T14:00", "12-26T16:00"),
        ("tonight from 8 to 1", "12-25T20:00", "12-26T01:00"),
        ("tomorrow morning at 9 for 30 minutes", "12-26T09:00", "12-26T09:30"),
        ("for tomorrow at 2pm for an hour and a half", "12-26T14:00", "12-26T15:30"),
        ("on Wed, Dec 30 at 10 a.m. for 45 min", "12-30T10:00", "12-30T10:45"),
        ("tmrw @ quarter to 3pm", "12-26T14:45", "12-26T15:45"),
        ("tomorrow at 2pm my time", "12-26T14:00", "12-26T15:00"),
        ("tomorrow at 2pm for twenty five minutes", "12-26T14:00", "12-26T14:25"),
        ("tomorrow at 2pm for seventeen minutes", "12-26T14:00", "12-26T14:17"),
        ("tomorrow at 2pm for 45m", "12-26T14:00", "12-26T14:45"),
        ("tomorrow 9:00-17:00", "12-26T09:00", "12-26T17:00"),
        ("tomorrow at 10:30", "12-26T10:30", "12-26T11:30"),
        ("in 2 hours", "12-25T12:00", "12-25T13:00"),
        ("2026-12-29T14:00", "12-29T14:00", "12-29T15:00"),
    ],
)
def test_times_ranges_and_lengths_give_the_span(when, start, end):
    args = event(f"schedule a call {when}")
    assert args["title"] == "Call"
    assert (args["start_time"], args["end_time"]) == (
        f"2026-{start}:00-05:00",
        f"2026-{end}:00-05:00",
    )


@pytest.mark.parametrize("length", ["25-minute", "twenty-five minute", "twenty five minute", "25m"])
def test_a_length_can_come_before_the_title(length):
    args = event(f"book a {length} call tomorrow at 2pm")
    assert (args["title"], args["end_time"]) == ("Call", "2026-12-26T14:25:00-05:00")


@pytest.mark.parametrize(
    ("text", "title", "attendees", "location"),
    [
        (f"Lunch with {ANN} tomorrow at noon", "Lunch", [ANN], None),
        ("lunch with Sam tomorrow at 1pm at Cafe Luna", "Lunch with Sam", [], "Cafe Luna"),
        (f"arrange coffee with Sam and {BOB} Monday 9am", "Coffee with Sam", [BOB], None),
        (f"plan a call with {BOB} and Sam Monday 9am", "Call with Sam", [BOB], None),
        (f"book a sync w/ {ANN}, {BOB} and me Monday 9am", "Sync", [ANN, BOB], None),
        (f"book a sync with {BOB} and Bob@Example.com Monday 9am", "Sync", [BOB], None),
        (f"Schedule a 1:1 with Bob ({BOB}) Monday 3pm on Zoom", "1:1", [BOB], "Zoom"),
        (f"book a demo Monday 3pm and send {BOB} an invite", "Demo", [BOB], None),
        (f"book a demo Monday 3pm with {BOB} and send him an invite", "Demo", [BOB], None),
        (f"Meet {BOB} at the library tomorrow at 4pm", "Meeting", [BOB], "the library"),
        (f"book 30 minutes with {BOB} Monday 9am", "Meeting", [BOB], None),
        (f"I need a meeting with {ANN} on Monday at 11am", "Meeting", [ANN], None),
        ("set up a meeting Monday 9am about the budget", "Meeting about the budget", [], None),
        ("block tomorrow 2-4pm for deep work", "Deep work", [], None),
        (f"book a sync with the team ({ANN}, {BOB}) Monday 9am", "Sync", [ANN, BOB], None),
        ("book a call Monday 9am, location: Room 4", "Call", [], "Room 4"),
        ("add to my calendar Monday 9am: buy milk", "Buy milk", [], None),
        ("block off Monday 11-1pm", "Busy", [], None),
        ("add morning run Monday at 7am", "Morning run", [], None),
        ("schedule a call with 3M tomorrow at 3pm", "Call with 3M", [], None),
        ("add $5m budget review tomorrow at 3pm", "$5m budget review", [], None),
        ("add office hours tomorrow at 3pm", "Office hours", [], None),
        ("add dinner for two tomorrow at 8:30pm", "Dinner for two", [], None),
        ("add SAT prep tomorrow at 9am", "SAT prep", [], None),
        ("add iOS course in Swift Monday 9am", "iOS course in Swift", [], None),
        ("schedule check in with Dr. Lee on the 5th at 14:00", "Check in with Dr. Lee", [], None),
        ("book a tour at 10 Downing Street Monday 9am", "Tour", [], "10 Downing Street"),
        ("book a tour in Room 4 May 5 at 2pm", "Tour", [], "Room 4"),
        ('add "Weekly sync" tomorrow at 3pm', "Weekly sync", [], None),
        (f'add "Don\'t email {ANN} at 5pm" tomorrow 3pm', f"Don't email {ANN} at 5pm", [], None),
        ("add a meeting called 'Bob's big day' tomorrow 3pm", "Bob's big day", [], None),
    ],
)
def test_the_title_is_what_remains_after_guests_and_place(text, title, attendees, location):
    args = event(text)
    assert (args["title"], args["attendees"], args.get("location")) == (title, attendees, location)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("don't schedule lunch tomorrow at noon", "what not to do"),
        ("schedule lunch tomorrow at noon if Bob is free", "condition"),
        ("did I schedule lunch tomorrow at noon?", "already happened"),
        ("cancel my 3pm", "cancelling"),
        ("move lunch to 1pm tomorrow", "cancelling"),
        ("book lunch tomorrow at noon and delete the old one", "cancelling"),
        ("schedule standup every Monday at 9am", "Repeating"),
        ("schedule a call tomorrow at 2pm IST", "Dublin time, Israel time or India time"),
        ("schedule a call tomorrow at 2pm Smallville time", "zone was not understood"),
        ("schedule a call at 2pm tomorrow in Smallville time", "zone was not understood"),
        ("schedule a call tomorrow at 2pm with Sam, PST", "zone was not understood"),
        ("schedule a call tomorrow at 2pm with Sam, London time", "zone was not understood"),
        ("schedule a call tomorrow from 2pm PST to 6pm EST", "more than one time zone"),
        (f"plan a surprise party for {BOB} Monday at 2pm", "unclear"),
        ("schedule a call", "no day or time"),
        ("schedule a call tomorrow", "no time of day"),
        ("schedule a call tomorrow at 2", "02:00 or 14:00"),
        ("schedule a call tomorrow from 9 to 5", "09:00 or 21:00"),
        ("schedule dinner tomorrow at 8:30", "am or pm"),
        ("schedule dinner tomorrow at 10:30", "am or pm"),
        ("schedule a call tomorrow 10-11", "am or pm"),
        ("schedule a call tomorrow 10 to 11", "am or pm"),
        ("schedule a 3M review tomorrow at 3pm", '"3M" is the length'),
        ("schedule a call tomorrow at 2pm for one hundred twenty minutes", "is the length"),
        ("schedule a call tomorrow at 2pm for a couple of hours", "unclear"),
        ("schedule a call tomorrow at 2pm for 30-45 minutes", "unclear"),
        ("schedule a call tomorrow at 25:00", "not a time on the clock"),
        ("schedule a call tomorrow 3-2pm", "Add am or pm to both"),
        ("schedule a call today at 9am", "already passed"),
        ("schedule a call tomorrow at 2pm or 3pm", "more than one time"),
        ("schedule a call Monday or Tuesday at 2pm", "more than one day"),
        ("schedule a call tomorow at 2pm", "No day was recognised"),
        ("schedule a call on New Year's Day at 2pm", "No day was recognised"),
        ("schedule a call a week from Monday at 2pm", "unclear"),
        ("schedule a call the following Monday at 2pm", "unclear"),
        ("schedule a call the first Monday of January at 2pm", "unclear"),
        ("schedule a call tomorrow before 2pm", "unclear"),
        ("schedule a call tomorrow at 2pm and order pizza", "and order pizza"),
        ("schedule a call tomorrow at 2pm with bob@example", "bob@example"),
        (f"schedule a call tomorrow at 2pm about {BOB}", "unclear"),
        ("schedule it for tomorrow at 2pm", "unclear"),
        ("schedule a call with him tomorrow at 2pm", "unclear"),
        ("schedule tomorrow at 2pm", "no title"),
        ("invite Sam to lunch tomorrow at noon", "email address"),
        (f"add {BOB} to the review tomorrow at 2pm", "Only new events"),
        ("put off the review until tomorrow at 2pm", "unclear"),
        ("book a flight tomorrow at 2pm", "Reservations"),
        ("Lunch tomorrow at noon is cancelled", "unclear"),
        ("Lunch tomorrow at noon?", "complete request"),
        ("Skip lunch tomorrow at noon", "complete request"),
        ("make it 3pm", "complete request"),
        ("明天下午2点开会", "in English"),
        ("", "complete request"),
    ],
)
def test_an_uncertain_event_is_refused_with_its_cause(text, cause):
    with pytest.raises(NotUnderstood, match=cause):
        interpret(text, FRIDAY)


@pytest.mark.parametrize(
    ("words", "start", "end", "location"),
    [
        ("Monday at 2pm PST", "14:00:00-08:00", "15:00:00-08:00", None),
        ("at 2pm Monday in Tokyo time", "14:00:00+09:00", "15:00:00+09:00", None),
        ("Monday 2-4pm London time", "14:00:00+00:00", "16:00:00+00:00", None),
        ("Monday at 15:00 UTC+2", "15:00:00+02:00", "16:00:00+02:00", None),
        ("Monday at 2pm Portland, Oregon time", "14:00:00-08:00", "15:00:00-08:00", None),
        ("Monday at 2pm in PT", "14:00:00-08:00", "15:00:00-08:00", None),
        ("Monday at 7pm Berlin time in Paris", "19:00:00+01:00", "20:00:00+01:00", "Paris"),
    ],
)
def test_a_zone_after_the_time_is_read(words, start, end, location):
    args = event(f"schedule a review {words}")
    assert (args["start_time"], args["end_time"]) == (f"2026-12-28T{start}", f"2026-12-28T{end}")
    assert (args["title"], args.get("location")) == ("Review", location)


@pytest.mark.parametrize("place", ["Phoenix", "Cambridge", "French", "Canada", "the Tokyo room"])
def test_a_place_after_the_time_is_no_zone(place):
    args = event(f"schedule a review Monday at 2pm in {place}")
    assert (args["start_time"], args["location"]) == ("2026-12-28T14:00:00-05:00", place)
