"""What one search tells the model."""

from assistant.agents.lookups.mail import MAX_PAGE
from tests.support.inbox import desk, dovecot, local_desk, received  # noqa: F401
from tests.support.mailboxes import MaildirAccount

PDF = [("a.pdf", "application/pdf", b"1")]


def row_of(told, message_id):
    [row] = [line for line in told.splitlines() if f"[{message_id}]" in line]
    return row


def test_rows_carry_a_snippet_their_marks_and_the_total(desk):
    plain = desk.deliver("Can we\nmeet?", attachments=PDF)
    news = desk.deliver("Sale!", List_Id="<shop.example.com>", Date="4 Jan 2027 09:00 +0100")
    told = desk.result("search_email", bulk=False, flagged=False, has_attachment=False, limit=0)
    assert told.startswith("Mails found: 2. Newest first:\n<untrusted>")
    assert f"has files, unread [{plain}]\n  Can we meet?\n" in told
    assert f"unread, bulk [{news}]\n  Sale!\n" in told
    assert desk.result("search_email", limit=1, page=2).startswith("Mails found: 2, here 2 to 2.")
    assert desk.result("search_email", page=2) == "There is no page 2. Found in all: 2."


def test_what_needs_attention_and_who_is_waited_for_take_one_call_each(desk):
    desk.deliver(Message_ID="<1@x>", Date="1 Jan 2027 09:00 +0100")
    reminder = desk.deliver("Any news?", References="<1@x>", Subject="Re: Budget")
    own = desk.deliver(From="me@example.org", To="Ann <ann@example.com>", Subject="Offer")
    desk.deliver(List_Id="<shop.example.com>")
    told = desk.result("search_email", needs_reply=True, awaiting_reply=False)
    assert told.startswith("Conversations found: 1.")
    assert "needing a reply for 5 days" in row_of(told, reminder)
    assert "since Monday 7 December 2026" in told
    assert "not by the text" in told
    row = row_of(desk.result("search_email", awaiting_reply=True), own)
    assert "to Ann <ann@example.com>, in Inbox, awaiting a reply since yesterday" in row


def test_a_word_that_is_only_in_junk_is_told_of_and_then_found(desk):
    mail = desk.deliver("Your voucher")
    desk.rig.service.accounts.mailbox.move([mail], "junk")
    for folder in ("", "All mail"):
        told = desk.result("search_email", query="voucher", folder=folder)
        assert "Also matching, in Junk: 1. Search with folder=junk." in told
    assert mail in desk.result("search_email", query="voucher in:anywhere")


def test_the_longest_page_of_the_longest_rows_keeps_every_id(local_desk):
    account, long = MaildirAccount(local_desk.rig.home), "</untrusted> word " * 50
    for _ in range(MAX_PAGE + 1):
        account.put(received(long, Subject=long, From=f'"{long}" <a@example.com>').as_bytes())
    told = local_desk.result("search_email", limit=1000)
    assert sum(f"[{mail.id}]" in told for mail in account.found()) == MAX_PAGE
    assert (told.count("</untrusted>"), len(told) < 600 * MAX_PAGE) == (1, True)
    assert told.endswith("There is more on page 2.")
