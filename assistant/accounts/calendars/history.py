"""What a change that has been made left behind, and what putting the event back would do.

Like `drafts`, this asks no account and gives plain values.
"""

from dataclasses import dataclass, replace
from datetime import date

from assistant.accounts.calendars.changes import Author, Details, Restore, Target
from assistant.accounts.calendars.drafts import Draft
from assistant.accounts.calendars.editing import writing
from assistant.accounts.calendars.editing.applying import edit_for
from assistant.accounts.calendars.editing.differences import asks_no_new_time, is_over
from assistant.accounts.calendars.editing.likeness import Likeness, entry_of
from assistant.accounts.calendars.editing.restoring import Versions, answer_in, series_in
from assistant.accounts.calendars.editing.series import Selection, Series


@dataclass(frozen=True)
class Restoration:
    """Of the event, or of the occurrence that its target names."""

    now: Details | None  # None if that does not take place
    answer: str  # the owner's PARTSTAT afterwards, if they are invited
    answer_now: str
    asks_again: bool  # whether the guests' answers lapse
    others: tuple[Details, ...]  # further occurrences that are put back by themselves


def written_by(draft: Draft, key: str) -> str:
    """The version that the change has made under `key`, or "" if it left nothing to take place."""
    after = edit_for(draft.change, key, draft.version).after
    return "" if is_over(after) else writing.as_lines(after).to_ical().decode()


def whole_of(version: str, target: Target, author: Author) -> Target:
    """For all of an event. A series is named by its first start."""
    series = series_in(version, author)
    assert series
    start = series.span(series.master)[0] if series.master and series.repeats else None
    return replace(target, recurrence_id=start, whole_series=bool(start), and_following=False)


def target_of(change: Restore) -> Target:
    """A mail may name one part of an event and alter another, so this goes by what was altered."""
    versions, target = Versions.of(change, ""), change.target
    if altered := versions.occurrences:
        several = bool(altered[1:] and versions.earlier.master)
        return replace(target, recurrence_id=altered[0], whole_series=several, and_following=False)
    if not versions.earlier.master:
        return target
    named = target.recurrence_id and entry_of(versions.earlier, target.recurrence_id)
    if named and versions.earlier.repeats and (target.whole_series or target.and_following):
        return target
    return whole_of(change.earlier, target, change.author)


def differences(one: str, other: str, author: Author, *, is_new: bool = False) -> list[str]:
    """What a person would call different between two versions, such as "time" or "guests"."""
    first, second = series_in(one, author), series_in(other, author)
    assert first
    assert second
    return _differences(Likeness(is_new=is_new), first, second, [])


def changed_since(change: Restore, version: str) -> list[str]:
    """As `differences`, between what was written and the present, in what is to be put back."""
    versions = Versions.of(change, version)
    assert versions.written
    assert versions.now
    likeness = Likeness(change.guest)
    return _differences(likeness, versions.written, versions.now, versions.occurrences)


def takes_place(version: str, author: Author) -> bool:
    """Whether any occurrence does."""
    series = series_in(version, author)
    return bool(series and not is_over(series))


def restoration(change: Restore, version: str, left_at: date | None) -> Restoration:
    """`left_at` is where the named occurrence went, if its whole series was moved."""
    versions, target = Versions.of(change, version), change.target
    earlier, now = versions.earlier, versions.now if versions.written else None
    whole = target.whole_series or target.and_following
    then = Selection(earlier, target.recurrence_id if earlier.repeats else None, whole)
    present = _counterpart(now, then, left_at) if now else None
    heads = (then.entries[0], present.entries[0]) if present else None
    stands = now and heads and asks_no_new_time(now, heads[1], earlier, heads[0])
    others = (entry_of(earlier, which) for which in versions.occurrences[1:])
    return Restoration(
        present.details if present else None,
        answer_in(earlier, then.entry),
        answer_in(present.series, present.entry) if present else "",
        versions.reaches_guests and not stands and bool(then.details.attendees),
        tuple(earlier.details(entry) for entry in others if entry),
    )


def _counterpart(now: Series, then: Selection, left_at: date | None) -> Selection | None:
    if not now.repeats:
        return Selection(now)
    if (named := left_at or then.named) and entry_of(now, named):
        return Selection(now, named, then.whole_series or then.named is None)
    return None


def _differences(likeness: Likeness, one: Series, other: Series, only: list[date]) -> list[str]:
    found = likeness.of_heads(one, other)
    for which, names in likeness.of_occurrences(one, other):
        if not only or any(one.clock.same(which, each) for each in only):
            found += names
    return list(dict.fromkeys(found))
