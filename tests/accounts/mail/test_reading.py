from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from assistant.accounts.connecting import Unreadable
from assistant.accounts.contacts import Person
from assistant.accounts.mail import Attachment
from assistant.accounts.mail.bodies import read_mail
from tests.support.mailboxes import letter

RUSSIAN = "Добрый день! Встреча переносится на завтра, на три часа дня. Спасибо за понимание."


def multipart(kind, *parts):
    body = b"".join(b"--%b\n%b\n" % (kind, part) for part in parts)
    return b"Content-Type: multipart/%b; boundary=%b\n\n%b--%b--\n" % (kind, kind, body, kind)


@pytest.mark.parametrize(
    ("text", "written", "label"),
    [
        ("Grüße für 5 €", "cp1252", "iso-8859-1"),
        ("Grüße für 5 €", "cp1252", "utf-8"),
        ("Grüße", "cp1252", "us-ascii"),
        ("Grüße", "cp1252", "unknown-8bit"),
        ("Grüße", "utf-8", "iso-8859-1"),
        ("Grüße", "utf-8", "base64"),
        ("Grüße", "utf-16", "utf-16"),
        ("a\\nb", "ascii", "unicode_escape"),
        ("谢谢", "gbk", "gb2312"),
        ("朱镕基", "gbk", "X-GBK"),
        ("会议改期", "utf-8", "gb2312"),
        ("똠방각하", "cp949", "ks_c_5601-1987"),
        ("①会議", "cp932", "Shift_JIS"),
        ("会議です", "iso2022_jp", "ISO-2022-JP"),
        (RUSSIAN, "koi8-r", "koi8-r"),
        (RUSSIAN, "cp1251", ""),
        ("请把会议改到星期三下午", "gb18030", ""),
        ("Grüße", "utf-8", ""),
    ],
)
def test_text_reads_right_under_legacy_and_wrong_labels(text, written, label):
    content = b64encode(text.encode(written))
    mail = read_mail(
        b'Subject: =?%b?B?%b?=\nContent-Type: text/plain; charset="%b"\n'
        b"Content-Transfer-Encoding: BASE64 \n\n%b"
        % (label.encode() or b"unknown", content, label.encode(), content)
    )
    assert (mail.heading.subject, mail.text) == (text, text)


@pytest.mark.parametrize(
    ("header", "subject"),
    [
        ("Grüße 🎉".encode(), "Grüße 🎉"),
        (b"Gr\xfc\xdfe", "Grüße"),
        ("Привет".encode("koi8-r") + b"\nContent-Type: text/plain; charset=koi8-r", "Привет"),
        (b"Re: =?utf-8?q?Gr=C3?=\n =?UTF-8?Q?=BC=C3=9Fe?= again", "Re: Grüße again"),
        (b"=?utf-8*de?b?R3LDvA?=", "Grü"),
        (b"=?utf-8?q?a=00b=0D=0ABcc:_x?=", "ab Bcc: x"),
        (b"=?utf-7?q?+2AA-x?=", "x"),
    ],
)
def test_a_subject_is_one_clean_line(header, subject):
    assert read_mail(b"Subject: %b\n\n" % header).heading.subject == subject


@pytest.mark.parametrize(
    ("header", "people"),
    [
        ("Team: a@x.test, Bo <b@x.test>;, c@x.test", ["a@x.test", "Bo <b@x.test>", "c@x.test"]),
        ("undisclosed-recipients:;", []),
        ('"Nobody" <>, no-address', []),
        ("a@x.test; b@x.test", ["a@x.test", "b@x.test"]),
        ("a@x.test\nTo: b@x.test, a@x.test", ["a@x.test", "b@x.test"]),
        ("=?utf-8?q?M=C3=BCller,_Jo_(HR)?= <a@x.test>", ["Müller, Jo (HR) <a@x.test>"]),
        ("=?utf-8?q?boss@x.test=2C?= <a@x.test>", ["boss@x.test, <a@x.test>"]),
        ('"Lee,\n Jörg" <jö@x.test>', ["Lee, Jörg <jö@x.test>"]),
    ],
)
def test_lists_of_people_are_read_as_programs_write_them(header, people):
    assert list(map(str, read_mail(f"To: {header}\n\n".encode()).heading.to)) == people


def test_missing_zones_brackets_and_hosts_are_made_up_for():
    heading = read_mail(
        b"From: MAILER-DAEMON\nDate: 6 Jan 2024 10:00:00 -0000\nMessage-ID: 1@x\n"
        b"References: <a@x>,<b@\n x>\nIn-Reply-To: <c@x> (Ann's message)\n\n"
    ).heading
    assert (heading.sender, heading.message_id) == (Person("MAILER-DAEMON"), "<1@x>")
    assert heading.date == datetime(2024, 1, 6, 10, tzinfo=UTC)
    assert heading.references == ("<a@x>", "<b@x>", "<c@x>")


def test_html_alone_gives_the_text_that_a_reader_sees():
    page = (
        "<?xml version='1.0' encoding='utf-8'?><html><head><meta charset=koi8-r><title>T</title>"
        "<style>p {}</style></head><script>run()</script><div style='display: none'>hidden</div>"
        "<p style='margin-left: 99999999em'>Привет &amp; <b>hi</b><o:p></o:p></p>"
        "<table><tr><td>Room</td><td>4</td></tr><tr><td>Time</td></tr></table>"
    )
    html = b"Content-Type: text/html\n\n" + page.encode("koi8-r")
    mail = read_mail(multipart(b"alternative", b"\n ", html))
    assert (mail.text, mail.html) == ("Привет & hi\n\nRoom | 4\nTime", page)


@pytest.mark.parametrize("label", ["utf-8", "gb2312"])
def test_a_damaged_byte_does_not_overrule_the_declared_charset(label):
    body = "会议".encode(label) + b"\xff " + "改期".encode(label)
    mail = read_mail(b"Content-Type: text/plain; charset=%b\n\n%b" % (label.encode(), body))
    assert mail.text == "会议\ufffd 改期"


def test_deep_html_neither_loses_text_nor_grows():
    html = b"Content-Type: text/html\n\n"
    assert read_mail(html + b"<font><div>" * 500 + b"One<p>Two").text == "One\nTwo"
    assert len(read_mail(html + b"<ul><li>" * 100 + b"x<br>" * 1000).text) < 10_000


def test_text_around_attachments_is_joined_and_an_invitation_is_an_attachment():
    calendar = b"Content-Type: text/calendar; method=REQUEST\n\nBEGIN:VCALENDAR"
    first = multipart(b"alternative", b"\nHi", b"Content-Type: text/html\n\n<b>Hi</b>", calendar)
    notes = b"Content-Disposition: inline; filename=notes.txt\n\nNotes"
    mail = read_mail(multipart(b"mixed", first, notes, b"\nFooter"))
    assert mail.text == "Hi\nFooter"
    assert mail.attachments == (
        Attachment("attachment.ics", "text/calendar", b"BEGIN:VCALENDAR", {"method": "REQUEST"}),
        Attachment("notes.txt", "text/plain", b"Notes"),
    )


def test_flowed_lines_are_joined():
    text = b"One \ntwo \nthree\n From here\n> a \n> b \n>> c\n-- \nAnn"
    mail = read_mail(b"Content-Type: text/plain; format=flowed\n\n" + text)
    assert mail.text == "One two three\nFrom here\n> a b \n>> c\n-- \nAnn"


@pytest.mark.parametrize(
    ("parameter", "name"),
    [
        ("filename*0*=utf-8''Gr%C3; filename*1*=%BC%C3%9Fe; filename*2=.pdf", "Grüße.pdf"),
        ("filename*=iso-8859-1'de'Gr%FC%DFe.pdf", "Grüße.pdf"),
        ("filename*=utf-8''会议.pdf", "会议.pdf"),
        ('filename="=?utf-8?b?R3LDvMOfZS5wZGY=?="', "Grüße.pdf"),
        ('filename="Grüße.pdf"', "Grüße.pdf"),
        ('filename="../../etc/a.pdf"', "a.pdf"),
        ('filename=".."', "attachment.pdf"),
    ],
)
def test_an_attachment_has_a_plain_name(parameter, name):
    content = f"Content-Type: application/pdf\nContent-Disposition: attachment; {parameter}\n\nx"
    assert read_mail(content.encode()).attachments == (Attachment(name, "application/pdf", b"x"),)


def test_an_attached_mail_keeps_its_bytes_however_lines_end():
    inner = b"Subject:   odd \xfc\n\tfold\n" + multipart(b"related", b"\nInner")
    outer = multipart(b"mixed", b"\nOuter", b"Content-Type: message/rfc822\n\n" + inner)
    attached = Attachment("odd ü fold.eml", "message/rfc822", inner.replace(b"\n", b"\r\n"))
    mail = read_mail(outer)
    assert mail.attachments == (attached,)
    assert read_mail(outer.replace(b"\n", b"\r\n")) == mail


def test_an_enclosed_mail_and_a_report_are_read_unless_they_are_marked_as_files():
    def text(*parts, kind=b"mixed"):
        return read_mail(multipart(kind, *parts)).text

    inner, kind = b"\nFrom: a@x.test\nSubject: Room\n\nCode 77", b"Content-Type: message/rfc822\n"
    shown = "[enclosed mail:\nFrom: a@x.test\nSubject: Room\n\nCode 77\n]"
    assert text(b"\nFYI", kind + inner) == f"FYI\n\n{shown}"
    assert text(inner, inner, kind=b"digest").count(shown) == 2
    assert text(b"\nFYI", kind + b"Content-Disposition: attachment\n" + inner) == "FYI"
    assert "Code" not in text(b"\nFYI", (kind + b"\n") * 2000 + inner)
    report = b"Content-Type: message/delivery-status\n\nStatus: 5.1.1"
    assert text(b"\nFailed", report, kind=b"report") == "Failed\nStatus: 5.1.1"
    assert text(b"Content-Type: text/markdown\n\n# Hi") == "# Hi"


def test_a_signature_and_a_further_version_of_the_text_are_no_files():
    amp = b"Content-Type: text/x-amp-html\n\n<html amp4email>Hi"
    signature = b"Content-Type: application/pgp-signature; name=a.asc\n\nx"
    mail = read_mail(multipart(b"signed", multipart(b"alternative", b"\nHi", amp), signature))
    assert (mail.text, mail.attachments) == ("Hi", ())
    assert len(read_mail(multipart(b"mixed", b"\nHi", signature)).attachments) == 1


def test_a_binary_attachment_keeps_its_line_ends():
    content = b"Content-Type: image/png\r\nContent-Transfer-Encoding: binary\r\n\r\na\r\nb\n"
    assert read_mail(content).attachments[0].content == b"a\r\nb\n"


def test_an_id_is_the_same_in_every_release():
    assert read_mail(letter(message_id="<1@x>")).heading.id == "msg_2401065b9894839499"


def test_absurd_structures_are_refused_with_their_cause():
    level = b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n"
    for content, cause in [
        (b"".join(level % (depth, depth) for depth in range(5000)), "nested more than 30 deep"),
        (multipart(b"mixed", *[b"\nx"] * 5000), "more than 1000 parts"),
        (b"To: " + b"(" * 50_000 + b"\n\n", "its structure is broken"),
    ]:
        with pytest.raises(Unreadable, match=cause):
            read_mail(content)


def test_absurd_lengths_are_cut():
    references = b" ".join(b"<%d@x>" % number for number in range(1000))
    mail = read_mail(
        b"References: %b\nSubject: %b\n\n%b" % (references, b";" * 10**5, b"x" * 10**7)
    )
    kept = mail.heading.references
    assert (len(kept), kept[0], kept[-1]) == (100, "<0@x>", "<999@x>")
    assert len(mail.heading.subject) == 4000
    assert mail.text.endswith("x\n[The rest is too long to show.]")


PIECES = st.sampled_from(
    [
        *(b"\n%b: " % name for name in b"From To Subject Date Message-ID Content-Type".split()),
        *b"text/html; image/png; charset= name*= name= utf-7 =?utf-16?b? =?x?q? ?= =00".split(),
        *b"< > @ \" ' +2AA- &#0; &#xD800; %00 %ED%A0%80 \xed\xa0\x80 \x00".split(),
        b"\n\n",
    ]
)


@settings(deadline=None, database=None, max_examples=300)
@given(st.lists(PIECES | st.binary(max_size=4), max_size=30))
def test_any_bytes_give_storable_text_or_a_cause(pieces):
    with suppress(Unreadable):
        mail = read_mail(b"Subject: " + b"".join(pieces))
        heading = mail.heading
        texts = [mail.text, mail.html, heading.subject, heading.message_id, *heading.people]
        texts += [each.name + each.content_type for each in mail.attachments]
        assert b"\x00" not in "".join(map(str, texts)).encode()
