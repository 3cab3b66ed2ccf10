from collections.abc import Sequence

from langchain_core.tools import BaseTool

from assistant.team.skills import Skill


def offer(skills: Sequence[Skill]) -> tuple[list[BaseTool], str]:
    """The tool that loads a skill, and the end of a prompt. Both are empty without skills."""
    return [], ""
