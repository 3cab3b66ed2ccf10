"""The agent card. Anyone may read it, so it tells nothing of the owner or their accounts."""

from importlib.metadata import version
from typing import Any

from approvals_ui.a2a.tasks import JSON, OUTPUT_MODES, TEXT

PROTOCOL = "1.0"

_DESCRIPTION = (
    "One person's assistant for mail and calendar. Say in words what you would like done. Whatever "
    "would be sent or changed needs the approval of the owner, or of a person or a rule they have "
    "named. It waits for that in TASK_STATE_AUTH_REQUIRED, and no caller can approve it. The "
    "artifact `outcome` tells what was done."
)
_TOKEN = (
    "A named token, which the owner makes. The scope submit sends, follows and cancels tasks, and "
    "read shows their answers."
)
_SKILLS = [
    {
        "id": "mail",
        "name": "Mail",
        "description": "Finds and reads mail, and proposes mails, replies, forwards and filing.",
        "tags": ["email"],
        "examples": ["Email bob@example.com saying the mockups are ready"],
    },
    {
        "id": "calendar",
        "name": "Calendar",
        "description": "Finds events and free time, and proposes new events and changes.",
        "tags": ["calendar", "scheduling"],
        "examples": ["Schedule a review tomorrow at 2pm"],
    },
]


def agent_card(url: str) -> dict[str, Any]:
    bearer = {"httpAuthSecurityScheme": {"scheme": "Bearer", "description": _TOKEN}}
    return {
        "name": "Countersign",
        "description": _DESCRIPTION,
        "version": version("countersign"),
        "supportedInterfaces": [
            {"url": url, "protocolBinding": "JSONRPC", "protocolVersion": PROTOCOL}
        ],
        "capabilities": {
            "streaming": False,
            "pushNotifications": False,
            "extendedAgentCard": False,
        },
        "securitySchemes": {"token": bearer},
        "securityRequirements": [{"schemes": {"token": {}}}],
        "defaultInputModes": [TEXT, JSON, "*/*"],  # any file can go with a mail
        "defaultOutputModes": OUTPUT_MODES,
        "skills": _SKILLS,
    }
