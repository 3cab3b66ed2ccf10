"""A forward from an alias, saved as a draft and then sent, on a phone."""

import pytest
from playwright.sync_api import expect

from assistant.accounts.mail import Query
from tests.support.browser import PHONE, browser, click, sign_in  # noqa: F401
from tests.support.inbox import received
from tests.support.mailboxes import MaildirAccount
from tests.support.model_server import call
from tests.support.scripts import TO_EMAIL
from tests.support.writing import NAME, PDF, PRIVATE, SIGNATURE

pytestmark = pytest.mark.slow


def test_a_forward_is_saved_as_a_draft_and_sent_from_there(sign_in, installation, model, smtp):
    def propose(tool, folder, **args):
        [found] = account.mailbox.search(Query(folder=folder), 0, 1).items
        steps = [call(tool, message_id=found.id, **args), "Finished."]
        model.script(supervisor=[TO_EMAIL, "Finished."], email=steps)
        action = installation.proposal("See to it, for bob@example.com")
        page.goto(installation.url)
        return action, page.locator(f"article#{action['id']}")

    installation.configure(smtp_url=smtp.url, name=NAME, signature=SIGNATURE, aliases=PRIVATE)
    installation.use_model(model)
    files = [("contract.pdf", "application/pdf", PDF), ("salaries.csv", "text/csv", b"Ann,9")]
    page = sign_in(**PHONE)
    account = MaildirAccount(installation.home)
    account.put(
        received(
            "The plan", html="<p>The <b>plan</b></p>", attachments=files, To=PRIVATE
        ).as_bytes()
    )

    action, card = propose("forward_email", "inbox", to=["bob@example.com"], body="For you.")
    expect(card).to_contain_text("Acme, Accounts")
    card.locator("li", has_text="salaries.csv").get_by_role("button").click()
    expect(card).to_contain_text("Left out")
    card.get_by_role("button", name="Save as draft").click()
    installation.until({"id": action["request_id"]}, "done")
    assert smtp.mails == []

    action, card = propose("send_draft", "drafts")
    expect(card).to_contain_text("contract.pdf")
    card.get_by_role("button", name="Approve").click()
    installation.until({"id": action["request_id"]}, "done")
    [sent] = smtp.mails
    assert sent["From"] == f"{NAME} <{PRIVATE}>"
    assert [each.get_filename() for each in sent.iter_attachments()] == ["contract.pdf"]
