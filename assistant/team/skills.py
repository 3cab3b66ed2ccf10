from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Skill:
    name: str
    description: str


def find_skills(folder: Path) -> tuple[list[Skill], list[str]]:
    """The skills, and a line for each one that was skipped."""
    return [], []
