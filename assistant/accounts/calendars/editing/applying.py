"""From a change and the version of its event to the edit that it makes."""

import threading
from dataclasses import replace
from functools import lru_cache

from assistant.accounts.calendars import changes
from assistant.accounts.calendars.editing import edits, receiving, restoring
from assistant.accounts.calendars.editing.dividing import divide
from assistant.accounts.calendars.editing.edits import Edit
from assistant.accounts.calendars.editing.series import check_separable, select


def edit_for(change: changes.Change, key: str, version: str) -> Edit:
    """Raises NotEditable if the change could harm the event."""
    uid = key if isinstance(change, changes.Create) else ""
    # The two times of an hour that the clocks repeat are equal in Python, but differ in their repr.
    return _noted(change, uid, version, repr(change), threading.get_ident())


@lru_cache(maxsize=8)
def _noted(change: changes.Change, uid: str, version: str, _exactly: str, _thread: int) -> Edit:
    """The card, the write and each letter all ask for it."""
    edit, note = _edit(change, uid, version), getattr(change, "note", "")
    return replace(edit, messages=[replace(message, note=note) for message in edit.messages])


def _edit(change: changes.Change, uid: str, version: str) -> Edit:
    match change:
        case changes.Create(continues=changes.Target() as target):
            later = divide(version, target, change.author).meant
            return edits.continued(later, change.details, uid)
        case changes.Create():
            return edits.create(change, uid)
        case changes.Receive():
            return receiving.receive(change, version)
        case changes.Restore():
            return restoring.restore(change, version)
        case changes.Move():
            return Edit(select(version, change.target, change.author).series, [], [])
    division = divide(version, change.target, change.author)
    selection = division.meant
    if selection.one:
        check_separable(selection.series)
    if division.earlier:
        assert isinstance(change, changes.Cancel), "The later part changes by Create.continues."
        return edits.end_series(division.earlier, selection)
    match change:
        case changes.Update():
            return edits.update(selection, change.details)
        case changes.Cancel():
            return edits.cancel(selection)
        case changes.Answer():
            return edits.answer(selection, change.status)
        case changes.Invite():
            return edits.invite_some(selection, change)
