"""An action's journal: one entry for each step that has been started or has ended.

This is the only record that a step may have happened. A step becomes `started` just before its
point of no return, and only three things end that: a receipt, the server's definite refusal, and a
person's word. Looking for the effect and finding nothing ends nothing, since a write can land late.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

# The entry that tells why the steps which have none were not taken.
REST = ""


class StepState(StrEnum):
    STARTED = "started"  # it may have happened
    DONE = "done"
    PARTIAL = "partial"
    FAILED = "failed"  # it certainly had no effect
    POSTPONED = "postponed"  # a chore that is still to be done


@dataclass(frozen=True)
class Outcome:
    """What is known of one step."""

    state: StepState
    summary: str = ""  # a sentence for the receipt's summary; a chore has none
    details: tuple[str, ...] = ()
    reached: tuple[str, ...] = ()  # the addresses that the effect is known to involve
    dated: str = ""  # in ISO 8601; a mail's copy must have the same date as the mail
    repeatable: bool = False  # of a started step: whether taking it again is harmless
    # For a step that deals with many things: by label, how many. The receipt adds the steps' up.
    counts: Mapping[str, int] = field(default_factory=dict)
    # What taking the step back needs to know and its card does not tell, such as which mails it
    # really changed. None if it was not noted.
    for_reverse: Mapping[str, Sequence[str]] | None = None
    passed_over: bool = False  # it left some things alone, since they had changed meanwhile

    @property
    def worked(self) -> bool:
        return self.state in (StepState.DONE, StepState.PARTIAL)


REST_NOT_DONE = Outcome(StepState.FAILED, "The rest was not done.")


@dataclass(frozen=True)
class Receipt:
    summary: str
    steps: tuple[str, ...] = ()


@dataclass(frozen=True)
class Journal(Mapping[str, Outcome]):
    """By the name of the step, in the order in which the steps were taken."""

    _entries: Mapping[str, Outcome] = field(default_factory=dict)

    @classmethod
    def read(cls, stored: Mapping[str, Any]) -> "Journal":
        return cls({name: _outcome(**entry) for name, entry in stored.items()})

    def stored(self) -> dict[str, Any]:
        return {name: asdict(entry) for name, entry in self.items()}

    def __getitem__(self, step: str) -> Outcome:
        return self._entries[step]

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def having(self, state: StepState) -> list[str]:
        return [name for name, entry in self.items() if entry.state is state]

    @property
    def started(self) -> list[str]:
        return self.having(StepState.STARTED)

    @property
    def may_have_sent(self) -> bool:
        """Whether a step is started that would happen twice if it were taken again."""
        return not all(self[name].repeatable for name in self.started)

    @property
    def any_worked(self) -> bool:
        return any(entry.worked for entry in self.values())

    @property
    def falls_short(self) -> bool:
        """Whether a step was not done, or not for everyone. A chore does not count."""
        short = (StepState.FAILED, StepState.PARTIAL)
        return any(entry.state in short and entry.summary for entry in self.values())

    @property
    def failed_chores(self) -> list[str]:
        return [name for name in self.having(StepState.FAILED) if not self[name].summary]

    def has_worked(self, step: str) -> bool:
        return step in self and self[step].worked

    def receipt(self) -> Receipt:
        totals: Counter[str] = Counter()
        for entry in self.values():
            totals.update(entry.counts)
        sentences = (
            sentence
            for entry in self.values()
            for sentence in (*(f"{it}: {totals[it]:,}." for it in entry.counts), entry.summary)
        )
        summaries = dict.fromkeys(filter(None, sentences))
        details = (detail for entry in self.values() for detail in entry.details)
        return Receipt(" ".join(summaries), tuple(details))

    def with_entries(self, entries: Mapping[str, Outcome]) -> "Journal":
        """That a step has worked is never overwritten: whoever says otherwise knows less."""
        news = {name: entry for name, entry in entries.items() if not self.has_worked(name)}
        for name, entry in news.items():
            if name in self and entry.for_reverse is None:  # it was noted at the step's start
                news[name] = replace(entry, for_reverse=self[name].for_reverse)
        return Journal({**self, **news})

    def without(self, *steps: str) -> "Journal":
        return Journal({n: entry for n, entry in self.items() if n not in steps or entry.worked})

    def stopped(self, cause: str, *, untried: bool) -> "Journal":
        """With the reason why it goes no further. `untried` says that steps are left."""
        # A started step has no summary until a try has told what became of it.
        untold = [name for name in self.started if not self[name].summary]
        summary = f"The outcome is not known. {cause}"
        entries = {name: replace(self[name], summary=summary) for name in untold}
        if not untold:
            lead = "The rest was not done." if self else "Nothing was done."
            entries[REST] = Outcome(StepState.FAILED, f"{lead} {cause}")
        elif untried:
            entries[REST] = REST_NOT_DONE
        return self.with_entries(entries)

    def reopened(self) -> "Journal":
        """For another try, which a person allows although a started step may have happened.

        Their word ends a step that would happen twice. A repeatable one stays started: that costs
        nothing, and it keeps the action from being edited or reported as not done.
        """
        again = {name: Outcome(StepState.STARTED, repeatable=True) for name in self.started}
        allowed = [name for name in again if not self[name].repeatable]
        return self.with_entries(again).without(REST, *allowed)


def _outcome(state: str, details: list[str], reached: list[str], **rest: Any) -> Outcome:
    return Outcome(StepState(state), details=tuple(details), reached=tuple(reached), **rest)
