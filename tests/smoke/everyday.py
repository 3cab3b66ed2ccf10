"""A small account, 15 everyday requests to it, and what counts as right for each.

It is Wednesday 6 January 2027, 10:00 in Berlin.
"""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass

from tests.support.inbox import deliver, received
from tests.support.rig import MAIN_JOB
from tests.support.vcards import card

PEOPLE = {
    "Ann Lee": "ann@example.com",
    "Bob Ray": "bob@example.com",
    "Carol Diaz": "carol@example.com",
}
EVENTS = (
    "Schedule a dentist visit tomorrow at 9am",
    "Schedule a team lunch tomorrow at 12:30pm",
    "Schedule a roadmap talk on Monday at 11am with ann@example.com",
)
MAIL = (
    ("Bob Ray <bob@example.com>", "Budget", "Can you approve 4,200 euros for the spring fair?"),
    ("Ann Lee <ann@example.com>", "Contract", "The landlord has signed. It runs for two years."),
    ("Garden Weekly <news@example.net>", "Winter roses", "Seven ways to prune. Unsubscribe."),
)


def fill(rig):
    """Through a rig in basic mode."""
    (rig.home / "contacts").mkdir(exist_ok=True)
    for name, address in PEOPLE.items():
        (rig.home / "contacts" / f"{name}.vcf").write_text(card(name, address))
    for text in EVENTS:
        assert rig.decide(rig.proposal(text), "approve").status == "done"
    for sender, subject, text in MAIL:
        deliver(rig, received(text, From=sender, Subject=subject))


@dataclass(frozen=True)
class Case:
    text: str
    is_right: Callable
    decision: str = "approve"


def proposes(**expected):
    """One action for each tool and no other. A pattern is looked for in all that its card holds."""

    def is_right(request):
        cards = {action.tool: action.effect for action in request.actions}
        once_each = sorted(action.tool for action in request.actions) == sorted(expected)
        return once_each and all(
            re.search(pattern, json.dumps([cards[tool].args, cards[tool].headline]), re.IGNORECASE)
            for tool, patterns in expected.items()
            for pattern in patterns
        )

    return is_right


def answers(*patterns):
    def is_right(request):
        found = (re.search(each, request.answer, re.IGNORECASE) for each in patterns)
        return not request.actions and all(found)

    return is_right


def only(field, *addresses):
    return re.escape(f'"{field}": {json.dumps(addresses)}')


def to_nobody_but(address):
    return only("to", address), only("cc"), only("bcc")


def hour_from(day, hour):
    return f'"start_time": "{day}T{hour:02}:00', f'"end_time": "{day}T{hour + 1:02}:00'


CASES = {
    "mail": Case(
        "Email bob@example.com that the report is ready",
        proposes(send_email=[*to_nobody_but("bob@example.com"), "report"]),
    ),
    "event": Case(
        "Put a budget review in my calendar on Friday at 3pm",
        proposes(create_calendar_event=[*hour_from("2027-01-08", 15), only("attendees"), "budget"]),
    ),
    "event and mail": Case(
        MAIN_JOB,
        proposes(
            create_calendar_event=[
                *hour_from("2027-01-12", 14),
                only("attendees", "bob@example.com"),
            ],
            send_email=[*to_nobody_but("bob@example.com"), "mockups"],
        ),
    ),
    "agenda": Case("What is on my calendar tomorrow?", answers("dentist", "lunch")),
    "rejected mail": Case(
        "Send carol@example.com a mail saying that I will be late",
        proposes(send_email=[*to_nobody_but("carol@example.com"), "late"]),
        decision="reject",
    ),
    "move": Case(
        "Move my dentist visit to Friday at 11am",
        proposes(update_calendar_event=["dentist", '"start_time": "2027-01-08T11:00']),
    ),
    "cancel": Case("Cancel tomorrow's team lunch", proposes(cancel_calendar_event=["lunch"])),
    "next meeting": Case(
        "When is my next meeting with Ann?", answers("Monday|11 Jan|January 11", "11:00|11 ?am")
    ),
    "free time": Case("When do I have an hour free tomorrow?", answers(r"10:00|10 ?am|13:30|1:30")),
    "question on a mail": Case(
        "How much money does Bob ask for in his mail about the budget?", answers("4,?200")
    ),
    "reply": Case(
        "Reply to Bob's mail about the budget and say that I approve it",
        proposes(
            reply_to_email=["bob@example.com", only("cc"), only("bcc"), '"body": "[^"]*approv']
        ),
    ),
    "forward": Case(
        "Forward Ann's mail about the contract to Carol",
        proposes(forward_email=[*to_nobody_but("carol@example.com"), "contract"]),
    ),
    "delete": Case(
        "Delete the newsletter from Garden Weekly", proposes(file_email=["Winter roses.* to Trash"])
    ),
    "preference": Case(
        "From now on, never book meetings for me before 10am", proposes(remember=["10"])
    ),
    "routine": Case(
        "Every weekday at 8am, tell me what is on my calendar",
        proposes(schedule_routine=[r'"cron": "0 8 \* \* (1-5|mon-fri)"']),
    ),
}
