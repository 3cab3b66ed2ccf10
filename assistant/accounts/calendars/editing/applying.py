"""From a change and the version of its event to the edit that it makes."""

import threading
from functools import lru_cache

from assistant.accounts.calendars import changes
from assistant.accounts.calendars.editing import edits, receiving
from assistant.accounts.calendars.editing.edits import Edit
from assistant.accounts.calendars.editing.series import select


def edit_for(change: changes.Change, key: str, version: str) -> Edit:
    """Raises NotEditable if the change could harm the event."""
    if isinstance(change, changes.Create):
        return edits.create(change, key)
    # The two times of an hour that the clocks repeat are equal in Python, but differ in their repr.
    return _edit(change, version, repr(change), threading.get_ident())


@lru_cache(maxsize=4)
def _edit(change: changes.OfEvent, version: str, _exactly: str, _thread: int) -> Edit:
    """The card, the write and each letter all ask for it."""
    if isinstance(change, changes.Receive):
        return receiving.receive(change, version)
    selection = select(version, change.target, change.author)
    if isinstance(change, changes.Move):
        return Edit(selection.series, [], [])
    if selection.one:
        edits.check_separable(selection.series)
    match change:
        case changes.Update():
            return edits.update(selection, change.details)
        case changes.Cancel():
            return edits.cancel(selection)
        case changes.Answer():
            return edits.answer(selection, change.status)
        case changes.Invite():
            return edits.invite_some(selection, change)
