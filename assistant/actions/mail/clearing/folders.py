"""The folder that mail is moved to: whether it is there, and the step that makes it."""

from collections.abc import Sequence

from assistant.accounts.mail import Folder
from assistant.accounts.mail.folders import choose
from assistant.actions.steps import Attempt, Step
from assistant.errors import NotFound
from assistant.ledger.journal import Outcome, StepState

FOLDER_STEP = "folder"


def existing(folders: Sequence[Folder], name: str) -> Folder | None:
    """A folder with a role counts, since it is made when it is needed."""
    try:
        return choose(folders, name)
    except NotFound:
        return None


def making_folder(name: str) -> Step:
    def find(attempt: Attempt) -> Outcome | None:
        there = existing(attempt.accounts.mailbox.folders(), name)
        return Outcome(StepState.DONE, f"The folder {name} is there.") if there else None

    def make(attempt: Attempt) -> Outcome:
        if there := find(attempt):
            return there
        attempt.accounts.mailbox.make_folder(name, attempt.start)
        return Outcome(StepState.DONE, f"Made the folder {name}.")

    return Step(FOLDER_STEP, make, repeatable=True, find=find)
