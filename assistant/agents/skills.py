"""Offering skills by description, and loading one on demand."""

import math
from collections.abc import Sequence
from itertools import islice
from typing import Annotated

from langchain_core.tools import BaseTool, tool
from pydantic import Field

from assistant.actions.fields import printable, printable_line
from assistant.agents import prompts
from assistant.errors import Refusal
from assistant.team.skills import Skill, file_names, read_text

PART_CHARACTERS = 16_000
MAX_LISTED = 50
_OWN_FOLDER = "{baseDir}/"  # as OpenClaw's skills write it


def offer(skills: Sequence[Skill]) -> tuple[list[BaseTool], str]:
    """The tool that loads a skill, and the end of a prompt. Both are empty without skills."""
    if not skills:
        return [], ""
    by_name = {skill.name: skill for skill in skills}

    @tool
    def load_skill(
        name: Annotated[str, Field(description="As in your list of skills.")],
        file: Annotated[
            str | None, Field(description="A path in the skill's folder, to read that instead.")
        ] = None,
        part: Annotated[int, Field(ge=1, description="Which part of a long text.")] = 1,
    ) -> str:
        """Read a skill's instructions, or another of its text files. It runs nothing."""
        if name not in by_name:
            return f"There is no such skill. Choose one of: {', '.join(by_name)}."
        try:
            return printable(_load(by_name[name], file, part))
        except Refusal as refusal:
            return f"Nothing was read. {printable_line(str(refusal), 500)}"

    listed = "\n".join(f"- {skill.name}: {skill.description}" for skill in skills)
    return [load_skill], f"{prompts.read('skills')}\n{printable(listed)}"


def _load(skill: Skill, file: str | None, part: int) -> str:
    if file:
        return _part(read_text(skill.path.parent, file.removeprefix(_OWN_FOLDER)), part)
    text = _part(skill.instructions(), part)
    others = (name for name in file_names(skill.path.parent) if name != skill.path.name)
    listed = [printable_line(name, 200) for name in islice(others, MAX_LISTED)]
    if not listed:
        return text
    more = ", and more" if any(others) else ""
    return f"{text}\n\n[The skill's other files, to read with `file`: {', '.join(listed)}{more}]"


def _part(text: str, part: int) -> str:
    last = math.ceil(len(text) / PART_CHARACTERS) or 1
    if part > last:
        raise Refusal(f"The text ends with part {last}.")
    shown = text[(part - 1) * PART_CHARACTERS : part * PART_CHARACTERS] or "[The file is empty.]"
    return shown if part == last else f"{shown}\n\n[Part {part} of {last}. Read on with `part`.]"
