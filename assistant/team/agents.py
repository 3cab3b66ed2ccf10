"""An `[agents.NAME]` table."""

from typing import Annotated, Literal

from pydantic import StrictBool, StringConstraints

from assistant.team.tables import Table

SUPERVISOR = "supervisor"
TRANSFER = "transfer_to_"  # and an agent's name make the tool that hands the conversation to it

Returns = Literal["last", "findings", "history"]

_Text = Annotated[str, StringConstraints(strip_whitespace=True)]


class Agent(Table):
    description: _Text = ""  # what its callers are told about it
    prompt: _Text = ""
    title: _Text = ""  # what the pages call it, if not by its name
    tools: tuple[str, ...] = ()
    members: tuple[str, ...] = ()
    handoffs: tuple[str, ...] = ()
    steps: tuple[str, ...] = ()
    model: str | None = None
    sees: Literal["conversation", "task"] = "conversation"
    returns: Returns = "last"
    starts_with_tool: StrictBool | None = None  # None leaves it to the tools that it has
    forward: StrictBool = False

    @property
    def below(self) -> tuple[str, ...]:
        """The agents that work for it."""
        return self.steps or self.members
