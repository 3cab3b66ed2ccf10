"""What the calendar kinds have in common: one write, and then the letters about it."""

from abc import abstractmethod
from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Generic, TypeVar

from pydantic import PrivateAttr

from assistant.accounts.calendars.editing.edits import Edit
from assistant.actions.calendar.post import Post
from assistant.actions.calendar.terms import SchedulingTerms
from assistant.actions.kind import Outward
from assistant.actions.steps import Attempt, Step
from assistant.ledger.records import ActionStatus, Outcome

T = TypeVar("T", bound=SchedulingTerms)

WRITE = "calendar"


class Scheduling(Outward[T], Generic[T]):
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

    def steps(self, attempt: Attempt) -> Iterator[Step]:
        edit = self.edit(attempt.key)
        edit.seal(attempt.key, attempt.now)
        yield Step(WRITE, partial(self.write, attempt, edit), partial(self.recover, attempt, edit))
        if (written := attempt.outcomes[WRITE]).worked:
            # A letter that is sent again is no newer for that, so it keeps its DTSTAMP.
            stamp = datetime.fromisoformat(written.dated)
            yield from Post.of(edit.messages, self.terms).steps(attempt, self.heading(), stamp)

    def written(self, attempt: Attempt, detail: str) -> Outcome:
        summary, details, asked = self.summary(), [detail], self.post().left_to_server
        if asked:
            summary += f" Your calendar server was asked to mail {', '.join(asked)}."
            details.append("Countersign cannot see whether the server's mail went out.")
        dated = attempt.now.isoformat()
        return Outcome(ActionStatus.DONE, summary, tuple(details), tuple(asked), dated)
