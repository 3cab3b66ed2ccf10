"""Undo is never drawn where a button that approves was."""

import pytest

from tests.support import plans
from tests.support.browser import DESKTOP, PHONE, SMALL_PHONE, browser, phone  # noqa: F401
from tests.support.showcase import served
from tests.support.smtp_server import DROP_AFTER_STORING

pytestmark = pytest.mark.slow

SIZES = (PHONE, SMALL_PHONE, DESKTOP)
APPROVING = ", ".join(
    f"button[value={each}]:visible" for each in ("approve", "edit", "later", "now", "retry")
)


def test_undo_is_to_the_right_of_all_that_approves(open_rig, smtp, phone):
    """Pages scroll and cards change their height, so only the columns can keep them apart."""
    rig = open_rig(smtp_url=smtp.url, undo_seconds=60)
    event, unknown, mail, later, now = plans.plan(rig, plans.EVENT, *[plans.MAIL] * 4)
    smtp.faults.append(DROP_AFTER_STORING)
    rig.record(unknown, "approve")
    rig.clock.pass_(minutes=1)
    rig.work()
    rig.record(mail, "save", send_at="tomorrow at 9am")
    rig.record(later, "approve", send_at="tomorrow at 9am")
    rig.record(now, "approve")
    paths = ("/", f"/threads/{mail.thread_id}", *(f"/actions/{e.id}/edit" for e in (event, mail)))
    approving, undoing = ({size["viewport"]["width"]: [] for size in SIZES} for _ in range(2))
    with served(rig) as url:
        page = phone(url)
        for path in paths:
            page.goto(url + path)
            if not path.endswith("edit"):
                page.locator(f"#{event.id} .select input").check()
                page.get_by_text("Change time").click()
            for size in SIZES:
                page.set_viewport_size(size["viewport"])
                width = size["viewport"]["width"]
                approving[width] += edges(page.locator(APPROVING), "right")
                undoing[width] += edges(page.get_by_role("button", name="Undo"), "left")
    for width, undos in undoing.items():
        assert len(undos) == 4  # in the dock, under "Set for later", and twice in the conversation
        assert max(approving[width]) <= min(undos), width


def edges(buttons, side):
    return buttons.evaluate_all(
        "(all, side) => all.map((it) => it.getBoundingClientRect()[side])", side
    )
