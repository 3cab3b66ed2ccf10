import hashlib

from assistant.actions.fields import MAX_TEXT
from tests.support.inbox import deliver, received

PDF = b"%PDF-1.7\r\n.\n\x00\xff"


def forward(desk, message_id, **more):
    return desk.propose("forward_email", message_id=message_id, to=["ann@example.com"], **more)


def test_a_forward_carries_the_attachments_that_the_card_names(desk, smtp):
    files = [("Übersicht 2027.pdf", "application/pdf", PDF), ("old.eml", "", received("Älter"))]
    action = forward(desk, desk.deliver(attachments=files), body="FYI")
    named = action.effect.terms["attachments"]
    assert named[0] == {
        "name": "Übersicht 2027.pdf",
        "size": len(PDF),
        "sha256": hashlib.sha256(PDF).hexdigest(),
    }
    assert desk.finish(action).status == "done"

    [sent] = smtp.mails
    assert (sent["Subject"], sent["In-Reply-To"]) == ("Fwd: Budget", None)
    text = sent.get_body().get_content()
    assert text.startswith("FYI\n\nForwarded message\nFrom: Bob Ray <bob@example.com>\n")
    assert text.endswith("\nCan we meet on Friday?\n")
    pdf, older = sent.iter_attachments()
    assert (pdf.get_filename(), pdf.get_content()) == ("Übersicht 2027.pdf", PDF)
    assert (older.get_filename(), "Älter".encode() in older.get_content()) == ("old.eml", True)
    [copy] = desk.rig.sent()
    kept = desk.rig.service.accounts.mailbox.read(copy.id).attachments
    assert kept[0].content == PDF


def test_an_attached_mail_stays_a_mail(local_desk, smtp):
    files = [("old.eml", "", received("Older", Subject="Inner"))]
    local_desk.finish(forward(local_desk, local_desk.deliver(attachments=files)))
    [inner] = smtp.mails[0].iter_attachments()
    assert (inner.get_filename(), inner.get_content()["Subject"]) == ("old.eml", "Inner")


def test_an_attachment_that_was_swapped_is_not_sent(local_desk, smtp):
    headers = {"Message_ID": "<1@example.com>"}
    original = local_desk.deliver(attachments=[("a.pdf", "application/pdf", PDF)], **headers)
    action = forward(local_desk, original)
    [path] = (local_desk.rig.home / "mail").glob("new/*")
    swapped = received(attachments=[("a.pdf", "application/pdf", PDF[::-1])], **headers)
    path.write_bytes(swapped.as_bytes())
    assert (local_desk.rig.decide(action, "approve").status, smtp.mails) == ("pending", [])


def test_a_text_too_long_for_the_card_goes_along_whole(local_desk, smtp):
    text = "A line.\n" * (MAX_TEXT // 7) + "The end.\n"
    local_desk.finish(forward(local_desk, local_desk.deliver(text)))
    [whole] = smtp.mails[0].iter_attachments()
    assert whole.get_payload(decode=True).decode("utf-8-sig").strip() == text.strip()


def test_links_line_ends_charsets_and_names_arrive_as_they_were_shown(local_desk, smtp):
    raw = (
        b"From: bob@example.com\nContent-Type: multipart/mixed; boundary=b\n\n"
        b'--b\nContent-Type: text/html\n\nPay <a href="https://example.com/1">here</a>\n'
        b"--b\nContent-Type: text/plain; charset=koi8-r\n"
        b"Content-Disposition: attachment; filename*=utf-8''%3D%3Futf-8%3Fq%3Fx.exe%3F%3D\n"
        b"Content-Transfer-Encoding: quoted-printable\n\n=C4=C1\nsoft=\nbreak\n--b--\n"
    )
    action = forward(local_desk, deliver(local_desk.rig, raw))
    local_desk.finish(action)
    [file] = smtp.mails[0].iter_attachments()
    assert "[here](https://example.com/1)" in smtp.mails[0].get_body(["plain"]).get_content()
    assert file.get_content() == "да\r\nsoftbreak"
    assert file.get_filename() == action.effect.terms["attachments"][0]["name"]
