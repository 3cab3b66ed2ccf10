import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import (  # noqa: F401
    DESKTOP,
    PHONE_WITHOUT_SCRIPTS,
    ask,
    browser,
    card,
    click,
    sign_in,
)
from tests.support.model_server import Http, call
from tests.support.rig import MAIL, MAIN_JOB
from tests.support.scripts import TO_EMAIL, mail
from tests.support.smtp_server import DROP_AFTER_STORING


@pytest.mark.parametrize(
    "device",
    [DESKTOP, pytest.param(PHONE_WITHOUT_SCRIPTS, marks=pytest.mark.slow)],
    ids=["desktop", "phone"],
)
def test_the_main_job_by_clicking(installation, sign_in, smtp, device):
    page = sign_in(**device)
    ask(page, MAIN_JOB)
    if device is PHONE_WITHOUT_SCRIPTS:  # the page stops reloading itself at the first card
        expect(page.get_by_role("article").first).to_be_visible()
        installation.until(installation.api.get("/requests").json()["items"][0], "waiting")
        click(page, "Refresh", "link")
    expect(page.get_by_role("button", name="Approve", exact=True)).to_have_count(2)
    assert page.evaluate("document.documentElement.scrollWidth") <= device["viewport"]["width"]

    click(card(page, "Event"), "Approve")
    click(card(page, "Mail"), "Edit", "link")
    page.get_by_label("Body").fill("\nBring the <b>printed</b> mockups.")
    page.get_by_label("Cc", exact=True).fill("ann")
    click(page, "Save and approve")
    expect(page.get_by_label("Cc", exact=True)).to_have_accessible_description(
        re.compile("“ann” is not in the address book")
    )
    assert smtp.letters == []
    page.get_by_label("Cc", exact=True).fill("ann@example.com")
    click(page, "Save and approve")

    expect(page.get_by_role("status")).to_contain_text("Sent “Reminder: Design review”")
    expect(card(page, "Event").get_by_label("Receipt")).to_contain_text("Added “Design review”")
    expect(card(page, "Mail").get_by_label("Receipt")).to_contain_text("250 Queued")
    assert [sent.get_content() for sent in smtp.letters] == [
        "\nBring the <b>printed</b> mockups.\n"
    ]
    assert ["bob@example.com", "ann@example.com"] in [each.rcpt_tos for each in smtp.envelopes]
    click(page, "Mail", "link")
    click(page, "Reminder: Design review", "link")
    expect(page.get_by_role("article")).to_contain_text("Bring the <b>printed</b> mockups.")


@pytest.mark.slow
def test_retry_answer_undo_and_reject(installation, sign_in, model, smtp):
    installation.use_model(model)
    installation.env["COUNTERSIGN_UNDO_SECONDS"] = "3600"
    model.script(
        supervisor=[Http(401), TO_EMAIL, "I left it."],
        email=[call("ask_user", question="Which Bob?"), mail(), "Not sent."],
    )
    page = sign_in(**DESKTOP)
    ask(page, "Remind Bob")
    expect(page.get_by_role("status")).to_contain_text("refused the API key")
    click(page, "Retry")
    page.get_by_label("Your answer").fill("bob@example.com")
    click(page, "Answer")
    click(page, "Approve")
    click(page, "Undo")
    page.get_by_text("Reject…").click()
    page.get_by_label("Reason").fill("Too early")
    click(page, "Reject")

    expect(page.get_by_role("status")).to_contain_text("I left it.")
    assert ("Too early" in model.last("email"), smtp.mails) == (True, [])
    page.get_by_text("History of this conversation").click()
    expect(page.get_by_text("Mail rejected by you on this page")).to_be_visible()


@pytest.mark.slow
def test_a_refused_mail_is_mended_and_an_unknown_one_settled(sign_in, smtp):
    smtp.refuse["bob@example.com"] = "550 No such user"
    smtp.faults.append(DROP_AFTER_STORING)
    page = sign_in(**DESKTOP)
    ask(page, MAIL)
    click(page, "Approve")
    expect(card(page, "Mail")).to_contain_text("550 No such user")
    click(page, "Edit and propose again", "link")
    page.get_by_label("To", exact=True).fill("rob")
    click(page, "Propose again")
    expect(page.get_by_text("is not in the address book")).to_be_visible()
    page.get_by_label("To", exact=True).fill("rob@example.com")
    click(page, "Propose again")
    expect(page.get_by_role("link", name="Edit and propose again")).to_have_count(0)
    click(page, "Approve")
    click(page, "It arrived")
    expect(card(page, "Mail").last).to_contain_text("You confirmed that this arrived")
    assert [sent["To"] for sent in smtp.mails] == ["rob@example.com"]
