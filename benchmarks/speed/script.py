"""The one request, and what the model answers to it. The reply depends on the call alone."""

import json
import re
from datetime import date, timedelta
from typing import Any

Json = dict[str, Any]

GUEST = "bob@example.com"
_FIRST_DAY = date.today() + timedelta(days=7)  # noqa: DTZ011
_NUMBER = re.compile(r"review (\d+)")


def request_text(number: int) -> str:
    return f"Schedule design review {number} with {GUEST} and email him to bring the mockups"


def subject_of(number: int) -> str:
    return f"Mockups for review {number}"


def number_in(text: str) -> int:
    return int(_NUMBER.findall(text)[0])


def reply(call: Json) -> str | list[tuple[str, Json]]:
    """Two calls of the supervisor, three for the event and two for the mail make a request.

    Where a tool takes `final`, it is given, and that specialist's closing call is not made.
    """
    tools = {tool["function"]["name"]: tool["function"] for tool in call.get("tools", ())}
    if not tools:
        return "The person had many design reviews booked, and Bob was reminded of each."
    messages = call["messages"]
    start = max(place for place, each in enumerate(messages) if each["role"] == "user")
    number = number_in(json.dumps(messages[start]["content"]))
    day = _FIRST_DAY + timedelta(days=number)  # a day each, so that no two clash
    if "schedule_event" in tools:
        steps = [
            [
                ("schedule_event", {"request": f"Book design review {number} with {GUEST}"}),
                ("manage_email", {"request": f"Remind {GUEST} of the mockups for review {number}"}),
            ]
        ]
    elif "list_events" in tools:
        free = {"attendees": [GUEST], "date": str(day), "duration_minutes": 60}
        event = {"title": f"Design review {number}", "attendees": [GUEST]}
        times = {"start_time": f"{day}T14:00:00", "end_time": f"{day}T15:00:00"}
        booking = _last(tools["create_calendar_event"], event | times)
        steps = [[("get_available_time_slots", free)], [booking]]
    else:
        mail = {"to": [GUEST], "subject": subject_of(number), "body": "Please bring the mockups."}
        steps = [[_last(tools["send_email"], mail)]]
    taken = sum(each["role"] == "assistant" for each in messages[start:])
    return steps[taken] if taken < len(steps) else "That is done, as you approved it."


def _last(tool: Json, args: Json) -> tuple[str, Json]:
    final = {"final": True} if "final" in tool["parameters"]["properties"] else {}
    return tool["name"], args | final
