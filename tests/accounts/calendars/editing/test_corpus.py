"""Files as real programs write them. Nothing here sends mail."""

from collections import Counter
from datetime import timedelta

import pytest

from assistant.accounts.calendars.changes import Cancel
from assistant.accounts.calendars.ical.blocks import split
from tests.accounts.calendars.editing.test_dividing import continued, following
from tests.support.edited_file import AUTHOR, File
from tests.support.rig import refused
from tests.support.samples import samples

pytestmark = pytest.mark.slow

DAY = timedelta(days=1)


def shown(instances):
    return [(it.event.title, it.event.start, it.event.end, it.event.location) for it in instances]


@pytest.mark.parametrize("path", samples("ics"), ids=lambda path: path.stem)
def test_changing_or_cancelling_one_occurrence_keeps_the_others(path):
    content = path.read_bytes()
    for piece in split(content)[0][:3]:
        file = File(content, piece.uid)
        if not (every := file.instances()):
            continue
        if b"RANGE=THISANDFUTURE" in piece.calendar.to_ical().replace(b"\r\n ", b""):
            with refused("not_editable"):
                file.cancel()
            continue
        file.until = min(file.until, every[0].event.start + 800 * DAY)
        first, *others = shown(file.instances())
        assert shown(file.cancel().instances()) == others
        moved, *kept = shown(file.change(by=-DAY, title="Moved").instances())
        assert (moved, kept) == (("Moved", first[1] - DAY, first[2] - DAY, first[3]), others)


@pytest.mark.parametrize("path", samples("ics"), ids=lambda path: path.stem)
def test_dividing_a_series_keeps_each_occurrence_once(path):
    content = path.read_bytes()
    for piece in split(content)[0][:3]:
        file = File(content, piece.uid)
        if len(every := file.instances()) < 2:
            continue
        file.until = min(file.until, every[0].event.start + 800 * DAY)
        every = file.instances()
        target = following(file, len(every) // 2)
        if all(entry.value("RECURRENCE-ID") for entry in piece.calendar.named("VEVENT")):
            continue  # single occurrences of someone's series, which is refused
        ended = file.after(Cancel(AUTHOR, target)).instances()
        assert Counter(shown(ended + continued(file, target).instances())) == Counter(shown(every))
