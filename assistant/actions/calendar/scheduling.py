"""What the calendar kinds have in common: one write, and then the letters about it."""

from abc import abstractmethod
from datetime import datetime
from typing import Generic, TypeVar

from pydantic import PrivateAttr

from assistant.accounts.calendars.editing.edits import Edit
from assistant.actions.calendar.post import Post
from assistant.actions.calendar.terms import SchedulingTerms
from assistant.actions.kind import Kind
from assistant.actions.steps import Attempt, Step
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Role

T = TypeVar("T", bound=SchedulingTerms)

WRITE = "calendar"


class Scheduling(Kind[T], Generic[T]):
    icon = layout = "event"
    role = Role.EVENT
    lease = "calendar"
    # By the terms. `under` shares it with the copies that it makes, whose arguments are the same.
    _posts: dict[str, Post] = PrivateAttr(default_factory=dict)

    @abstractmethod
    def edit(self, key: str = "") -> Edit:
        """Made of the arguments and the terms alone. A card does without the attempt's key."""

    @abstractmethod
    def heading(self) -> str:
        """What the subject of a letter begins with."""

    @abstractmethod
    def summary(self) -> str:
        """The write, for the receipt."""

    @abstractmethod
    def write(self, attempt: Attempt, edit: Edit) -> Outcome: ...

    @abstractmethod
    def recover(self, attempt: Attempt, edit: Edit) -> Outcome | None:
        """The outcome of a write that was cut off, or None if it did not happen."""

    def post(self) -> Post:
        if (terms := self.terms.model_dump_json()) not in self._posts:
            self._posts[terms] = Post.of(self.edit().messages, self.terms)
        return self._posts[terms]

    def people(self) -> list[str]:
        return self.post().people

    def steps(self) -> list[Step]:
        write = Step(
            WRITE,
            lambda attempt: self.write(attempt, self._sealed(attempt.action, attempt.now)),
            repeatable=True,  # it is conditional
            look=lambda attempt: self.recover(attempt, self._sealed(attempt.action, attempt.now)),
        )
        return [write, *self.post().steps(self.heading(), WRITE, self._post_as_written)]

    def _sealed(self, action: Action, now: datetime) -> Edit:
        edit = self.edit(action.key)
        edit.seal(action.key, now)
        return edit

    def _post_as_written(self, action: Action) -> tuple[Post, datetime]:
        """A letter that is sent again is no newer for that, so it keeps its DTSTAMP."""
        written = datetime.fromisoformat(action.journal[WRITE].dated)
        return Post.of(self._sealed(action, written).messages, self.terms), written

    def written(self, attempt: Attempt, detail: str) -> Outcome:
        summary, details, asked = self.summary(), [detail], self.post().left_to_server
        if asked:
            summary += f" Your calendar server was asked to mail {', '.join(asked)}."
            details.append("Countersign cannot see whether the server's mail went out.")
        dated = attempt.now.isoformat()
        return Outcome(StepState.DONE, summary, tuple(details), tuple(asked), dated)
