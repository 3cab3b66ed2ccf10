"""The work that a series with many exceptions takes, counted and not timed."""

import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import assistant
from assistant.accounts.calendars.editing.applying import edit_for
from assistant.accounts.calendars.editing.series import select
from assistant.accounts.calendars.ical import parser
from assistant.accounts.calendars.ical.occurrences import Occurrences
from assistant.actions import kind_of
from assistant.service.decisions import review
from assistant.service.reading import queries
from tests.support.long_series import CHANGES, DEFINED, long_series
from tests.support.meetings import MINE, entry


def work_of(job):
    """By function, how many of our lines run. A call into a library counts as one."""
    counts, ours = Counter(), str(Path(assistant.__file__).parent)

    def trace(frame, _event, _arg):
        counts[frame.f_code.co_name] += 1
        return trace if frame.f_code.co_filename.startswith(ours) else None

    def traced():
        sys.settrace(trace)
        job()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(traced).result()
    return counts


def propose_and_carry_out(desk, name, exceptions, zone):
    """The work that it takes, without the agents and the ledger."""
    tool, people, args = CHANGES[name]
    service, uid = desk.rig.service, f"series-{exceptions}"
    event_id = desk.add(*long_series(exceptions, people, zone, uid), name=uid)

    def work():
        asked = kind_of(tool).resolve(
            {"event_id": event_id, **args}, service.now(), service.accounts
        )
        kind, _ = review.look(service, asked)
        kind.card(service.now())
        desk.calendar.apply(kind.change(), "key", kind.version, lambda: None)
        assert desk.calendar.applied(kind.change(), "key", kind.version)
        assert kind.draft.itip(0, "key", service.now())

    total = work_of(work).total()
    (desk.calendar.folder / f"{uid}.ics").unlink(missing_ok=True)
    return total


@pytest.mark.parametrize(
    ("name", "zone"),
    [
        ("move one", "Europe/Berlin"),
        pytest.param("move one", DEFINED, marks=pytest.mark.slow),
        *(pytest.param(name, "Europe/Berlin", marks=pytest.mark.slow) for name in [*CHANGES][1:]),
    ],
)
def test_each_further_exception_takes_the_same_work(desk, name, zone):
    _warm_up, few, more, most = (propose_and_carry_out(desk, name, n, zone) for n in (1, 9, 27, 45))
    assert most - more <= 1.005 * (more - few)


def test_a_view_of_a_card_parses_and_expands_nothing(desk):
    tool, people, args = CHANGES["move all"]
    action = desk.propose(tool, event_id=desk.add(*long_series(3, people)), **args)
    shown = queries.card(desk.rig.service, action)

    def view():
        assert queries.card(desk.rig.service, desk.rig.action(action)) is shown

    names = work_of(view).keys()
    assert "notices" in names
    assert not names & {
        each.__name__ for each in (select, edit_for, parser.component, Occurrences.between)
    }


def test_a_card_under_other_terms_shows_the_other_event(desk):
    action = desk.propose("cancel_calendar_event", event_id=desk.add(entry(*MINE)))
    old = desk.kind(action)
    assert "cy@example.com" in old.people()
    desk.rewrite(b"cy@example.com", b"dee@example.com")
    new, _ = review.look(desk.rig.service, old)
    assert (
        new.people() == list(new.event.details.attendees) == ["bob@example.com", "dee@example.com"]
    )
    assert old.people() == ["bob@example.com", "cy@example.com"]
