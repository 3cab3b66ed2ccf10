"""Finding skills: folders with a SKILL.md in the Agent Skills format."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from assistant.errors import Refusal
from assistant.team.skill_files import front_matter_field, is_hidden, read_text, split_front_matter

MAX_NAME = 64
MAX_DESCRIPTION = 1024
# Names and descriptions go to the model with every call.
MAX_SKILLS = 100
MAX_OFFER = 20_000


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    path: Path  # of its SKILL.md

    def instructions(self) -> str:
        return split_front_matter(read_text(self.path.parent, self.path.name))[1]


def find_skills(folder: Path) -> tuple[list[Skill], list[str]]:
    """The skills by name, and a line for each one that was skipped."""
    try:
        entries = sorted(each for each in folder.iterdir() if not is_hidden(each.name))
    except FileNotFoundError:
        return [], []
    except OSError as error:
        return [], [f"No skills are read from {folder}. {_unreadable(error)}"]
    skills: list[Skill] = []
    notes = []
    for entry in entries:
        try:
            if skill := _read(entry):
                _check_room(skill, skills)
                skills.append(skill)
        except (Refusal, OSError) as error:
            cause = _unreadable(error) if isinstance(error, OSError) else error
            notes.append(f"The skill {entry} is skipped. {cause}")
    return sorted(skills, key=lambda skill: skill.name), notes


def _read(entry: Path) -> Skill | None:
    if entry.is_file():
        if _is_main(entry):
            raise Refusal("Each skill needs a folder of its own. Move the file into one.")
        return None
    main = min(filter(_is_main, entry.iterdir()), default=None)
    if main is None:
        raise Refusal("There is no SKILL.md directly in it. Add one, or move it up to there.")
    folder = entry.resolve()
    head, instructions = split_front_matter(read_text(folder, main.name))
    name = front_matter_field(head, "name") or entry.name
    description = front_matter_field(head, "description", prose=True)
    if len(name) > MAX_NAME or not name.isprintable():
        raise Refusal(f"Give it a `name` of at most {MAX_NAME} printable characters.")
    if not description:
        raise Refusal("It has no `description`. Add one that says when to use the skill.")
    if not instructions:
        raise Refusal("It has no instructions. Write them below the second `---`.")
    if front_matter_field(head, "disable-model-invocation").lower() in ("true", "yes", "on"):
        raise Refusal(
            "It sets `disable-model-invocation`, and here only a model loads skills. "
            "Remove that line to use it."
        )
    return Skill(name, description[:MAX_DESCRIPTION], folder / main.name)


def _check_room(skill: Skill, others: Collection[Skill]) -> None:
    for other in others:
        if other.name == skill.name:
            raise Refusal(f"{other.path} has the name {skill.name!r} too. Rename one of them.")
    size = sum(len(each.name) + len(each.description) for each in (*others, skill))
    if len(others) >= MAX_SKILLS or size > MAX_OFFER:
        raise Refusal(
            f"There is room for {MAX_SKILLS} skills, with {MAX_OFFER:,} characters of names and "
            "descriptions. Remove a skill, or shorten the descriptions."
        )


def _is_main(path: Path) -> bool:
    return path.name.lower() == "skill.md"


def _unreadable(error: OSError) -> str:
    return f"It cannot be listed ({error.strerror}). Make it a folder that Countersign may read."
