"""Routines and follow-ups on a slow phone. The test is the worker, so that it can set the clock."""

from contextlib import ExitStack
from threading import Thread

import pytest
from playwright.sync_api import expect
from werkzeug.serving import make_server

from assistant.features.routines import service as routines
from tests.support.browser import browser, card, click, double_tap, phone  # noqa: F401
from tests.support.follow_ups import BOB, FRIDAY, NO_SUCH_USER, TYPO, waiter  # noqa: F401
from tests.support.model_server import Http
from tests.support.scripts import TO_EMAIL, mail
from tests.support.showcase import app_of

pytestmark = pytest.mark.slow


@pytest.fixture
def visit(waiter, phone):
    """Opens a page, and gives the same phone each time."""
    server = make_server("127.0.0.1", 0, app_of(waiter.rig), threaded=True)
    url = f"http://127.0.0.1:{server.port}"
    Thread(target=server.serve_forever, daemon=True).start()
    with ExitStack() as stack:
        stack.callback(server.server_close)
        stack.callback(server.shutdown)
        page = phone(url)

        def open_page(path):
            page.goto(url + path)
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
            return page

        yield open_page


def run_through(rig, **later):
    rig.clock.pass_(**later)
    routines.fire_due(rig.service)
    rig.work()
    routines.fire_due(rig.service)


def test_a_run_that_succeeds_on_retry_shows_its_result_and_its_routine_goes_on(waiter, visit):
    routines.add(waiter.rig.service, "Brief me", cron="* * * * *")
    waiter.model.script(supervisor=[Http(400)] * 3 + ["All quiet."])
    for _ in range(3):
        run_through(waiter.rig, minutes=1)
    page = visit("/")
    click(page, "A routine keeps failing, and is paused", "link")
    expect(page.locator("#routines")).to_contain_text("It failed 3 times in a row")
    with visit("/").expect_navigation():
        page.locator(".bulletin").first.get_by_role("button", name="Retry").click()
    run_through(waiter.rig)

    newest = visit("/").locator(".bulletin").first
    expect(newest).to_contain_text("A routine has run")
    expect(newest).to_contain_text("All quiet.")
    expect(page.locator("#bulletins")).not_to_contain_text("paused")
    row = visit("/routines").locator("#routines li")
    expect(row).to_contain_text("Next:")
    expect(row).not_to_contain_text("ailed")


def test_a_bulletin_folds_away_an_answer_that_later_moves_have_outdated(waiter, visit, smtp):
    rig, smtp.refuse[TYPO] = waiter.rig, NO_SUCH_USER
    run = routines.run_now(rig.service, routines.add(rig.service, "Mail Bob", at="5pm").id)
    waiter.model.script(supervisor=[TO_EMAIL, "It bounced."], email=[mail(to=[TYPO]), "It failed."])
    rig.work()
    failed = rig.decide(*rig.request(run).actions, "approve")
    run_through(rig)
    bulletin = visit("/").locator(".bulletin")
    expect(bulletin.get_by_text("It bounced.")).to_be_visible()
    rig.decide(waiter.propose_again(failed, to=[BOB]), "approve")
    expect(bulletin.locator(".outcome")).to_have_text("Done: 1 mail.")
    expect(bulletin.get_by_text("It bounced.")).to_be_hidden()


def test_a_routine_is_edited_and_a_second_run_names_the_first(waiter, visit):
    service = waiter.rig.service
    routine = routines.add(service, "Brief me", cron="30 7 * * 1-5")
    first = routines.run_now(service, routine.id)
    page = visit("/routines")
    click(page, "Edit Brief me", "link")
    expect(page.locator("#time")).to_have_value("07:30")
    page.get_by_label("What to ask").fill("")
    page.get_by_label("When").select_option("Once")
    page.get_by_label("Day", exact=True).fill("2027-01-05")
    page.locator("#at-time").fill("09:15")
    click(page, "Save")
    expect(page.locator("p.error:visible")).to_have_count(2)
    page.get_by_label("What to ask").fill("Plan my week")
    page.get_by_label("Day", exact=True).fill("2027-01-08")
    double_tap(page, "Save")
    expect(page.locator(f"#{routine.id}")).to_contain_text("Once, on Friday 8 January 2027, 09:15")

    click(page, "Run now Plan my week")
    refusal = page.get_by_role("alert").filter(has_text="A run is still under way")
    click(refusal, "Open that run", "link")
    expect(page.locator(f"#{first.id}")).to_contain_text("Brief me")


def test_a_follow_up_follows_its_corrected_mail_and_an_answer_holds_its_nudge(waiter, visit, smtp):
    rig, smtp.refuse[TYPO] = waiter.rig, NO_SUCH_USER
    follow_up, sending = waiter.send_and_watch([TYPO])
    rig.decide(follow_up, "approve")
    rig.decide(sending, "approve")
    waiter.check()
    page = visit("/follow-ups")
    expect(page.get_by_text("no mail can be seen")).to_be_visible()
    row = page.locator(".rows li")
    expect(row).to_contain_text("It waits for its mail, which needs you.")
    click(row, "Open the mail", "link")
    expect(card(page, "Mail")).to_contain_text("No such user")
    rig.decide(waiter.propose_again(sending, to=[BOB]), "approve")
    visit("/follow-ups")
    expect(row).to_contain_text(f"An answer from {BOB}")

    waiter.check(FRIDAY)
    visit("/")
    expect(page.locator("#queue")).to_contain_text(f"Nudge to {BOB}: Mockups")
    expect(card(page, "Reply")).to_contain_text("no mail can be seen")
    waiter.receive("Re: Mockups", sender=BOB, in_reply_to=None)
    with page.expect_response(lambda response: response.request.method == "POST"):
        click(card(page, "Reply"), "Approve")
    rig.work()
    expect(page.locator("#bulletins")).to_contain_text("A nudge was held back")
    assert len(smtp.mails) == 1
