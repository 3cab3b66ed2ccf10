"""What a mail program would show, as the model's text, on the page and in a snippet."""

import gc
import tracemalloc
from base64 import encodebytes

import pytest

from approvals_ui.sanitising import sanitised
from assistant.accounts.mail import text_parts
from assistant.accounts.mail.bodies import read_mail, snippet
from assistant.accounts.mail.html_embedding import embedded
from assistant.accounts.mail.html_text import html_to_text
from tests.accounts.mail.test_reading import multipart

HTML = b"Content-Type: text/html; charset=utf-8\n\n"
PDF = b"Content-Type: application/pdf; name=a.pdf\n\n%PDF"
MEANINGS = {
    "EUR <del>90</del><ins>75</ins>": "EUR [struck out: 90][inserted: 75]",
    "<s><p>Monday</p></s>Friday": "[struck out: Monday]\n\nFriday",
    "<span style='TEXT-DECORATION: line-through'>90</span>75": "[struck out: 90]75",
    "<style>p .o{text-decoration:line-through}</style><p><b class=o>9</b></p><b class=o>7</b>": (
        "[struck out: 9]\n\n7"
    ),
    "<table><tr style='text-decoration:line-through'><td>Taxi<td>9</table>": (
        "[struck out: Taxi] | [struck out: 9]"
    ),
    "10<sup>3</sup> CO<sub>2</sub> 1<sup>st</sup> 9<span style=vertical-align:super>99</span>": (
        "10^3 CO_2 1st 9^(99)"
    ),
    "<table><caption>Rota</caption><tr><th><th>Mon<th>Tue<tr><th>Ann<td><td>x</table>": (
        "Rota\n| | Mon | Tue |\n| Ann | | x |"
    ),
    "<table><tr><td rowspan=2>Ann<td>1<td>2<tr><td>3<td>4<tr><td colspan=2>Sum<td>6</table>": (
        "| Ann | 1 | 2 |\n| Ann | 3 | 4 |\n| Sum | ← | 6 |"
    ),
    "<table><tr><td>&nbsp;<td><p>One<p>Two<td>&nbsp;</table>": "One\n\nTwo",
    "<table><tr><td>Mon<td>Tue<tr><td><td>a<br>b<br>c<br>d<br>e</table>": (
        "| Mon | Tue |\n| | a / b / c / d / e |"
    ),
    "<table><tr><td>From<td>To<tr><td>LAX<td><table><tr><td>JFK<tr><td>9:00</table></table>": (
        "| From | To |\n| LAX | JFK / 9:00 |"
    ),
    "<ol><li>a</li><ol><li>b<li>c</ol><li>d</ol>": "1. a\n  1. b\n  2. c\n2. d",
    "<base href=https://x.test/><a href=pay>Pay</a> <a href='https://y.test/a b\nc'>Plan</a>": (
        "[Pay](https://x.test/pay) [Plan](https://y.test/a%20bc)"
    ),
    "<font face=Wingdings>\uf0fc</font><div style=font-size:0><table><td>a</table></div>": "✓\na",
    "<ol start=4><li>a<ul><li>b</ul><li value=9>c<li>d</ol>": "4. a\n  - b\n9. c\n10. d",
    "<ol type=I reversed><li>a<li>b</ol><ol style='list-style:lower-alpha'><li>c</ol>": (
        "II. a\nI. b\na. c"
    ),
    "No<blockquote>Sure?<blockquote>Yes</blockquote></blockquote><q>x</q>": (
        "No\n> Sure?\n> > Yes\n“x”"
    ),
    "<img src=https://x.test/a alt='Gate 7'><img src=https://x.test/pixel>": "[picture: Gate 7]",
    "<a href=https://evil.test/>bank.test</a> <a href=mailto:a@x.test>a@x.test</a>": (
        "[bank.test](https://evil.test/) a@x.test"
    ),
    "<a href=https://x.test/yes><table><tr><td>Yes</table></a>": "[Yes](https://x.test/yes)",
    "<input type=checkbox checked>Fish <input type=radio>Meat": "[x] Fish [ ] Meat",
    "<select><option>S<option selected>M</select><input value=2><input type=hidden value=3>": (
        "[M] [2]"
    ),
    "<pre>a   1\n  b 2</pre><div style=white-space:pre>c\n  d</div>": "a   1\n  b 2\n\nc\n  d",
    "<span style=display:block>2</span>50 <b style='margin-right:4px'>3</b>60": "2\n50 3 60",
    "5 <font face=Symbol>m</font>g <span style='font-family:Wingdings'>ü</span>": "5 μg ✓",
    "a<p hidden>1</p><i style=opacity:0>2</i><p style='max-height:0;overflow:hidden'>3</p>": "a",
    "<style>.p{display:none!important}</style><p class=p style=display:block>1</p>a": "a",
    "<div style=font-size:0>1<p style=font-size:14px>a</p></div>": "a",
    "<p style=visibility:hidden>1<b style=visibility:visible>a</b>": "a",
    "<style>.m{display:none}@media(max-width:9cm){.m{display:block}}</style><p class=m>a": "a",
    "<![if !supportLists]>1. <![endif]>a<!--[if mso]><p>Gate 7</p><![endif]-->": (
        "1. a [only in Outlook: Gate 7]"
    ),
    "<!--[if mso]><v:rect>Pay</v:rect><xml>96</xml><![endif]--><!--[if !mso]><!-->Pay": "Pay",
    "<html><body>Con&shy;tract&#1;</body></html><p>Footer": "Contract\n\nFooter",
}


@pytest.mark.parametrize(("html", "text"), MEANINGS.items())
def test_the_text_the_page_and_a_forward_keep_what_html_means(html, text):
    assert html_to_text(html) == text
    assert html_to_text(sanitised(html)).split() == text.split()
    assert html_to_text(embedded(html)) == text


def test_a_plain_part_that_only_points_to_the_html_gives_way_to_it():
    stub = b"\nYour program cannot show HTML."
    mail = read_mail(multipart(b"alternative", stub, HTML + b"Booking <b>QX7</b>"))
    assert mail.text == mail.snippet == "Booking QX7"


def test_what_only_the_plain_part_says_is_shown_to_the_model_and_the_owner_alike():
    plain = b"\nHello *Ann* <https://x.test/tracked>\n[image: logo]\nPay to account 666"
    mail = read_mail(multipart(b"alternative", plain, HTML + b"Hello Ann<br>Pay to account 111"))
    assert mail.text == (
        "Hello Ann\nPay to account 111\n\n[only in the plain-text version:\nPay to account 666\n]"
    )
    assert html_to_text(sanitised(mail.html)) == mail.text


def test_every_part_of_a_mixed_mail_is_shown_and_none_can_hide_another():
    footer = HTML + b"<style>div{display:none}</style><p>Footer<!--"
    mail = read_mail(multipart(b"mixed", b"\nSee <the> PDF", PDF, footer, HTML + b"<div>End</div>"))
    assert mail.text == "See <the> PDF\nFooter\nEnd"
    assert html_to_text(sanitised(mail.html)).split() == mail.text.split()


def test_a_body_with_a_files_name_is_still_read():
    body = b"Content-Type: text/html; name=message.html\n\n<p>Hi"
    assert read_mail(body).text == read_mail(multipart(b"mixed", body, PDF)).text == "Hi"


def test_entities_that_are_left_in_the_plain_part_say_nothing_new():
    mail = read_mail(multipart(b"alternative", b"\nCaf&eacute;&nbsp;", HTML + b"Caf&eacute;"))
    assert mail.text == "Café"


def test_all_parts_together_make_only_so_many_elements(monkeypatch):
    monkeypatch.setattr(text_parts, "_MAX_ELEMENTS", 4)
    mail = read_mail(multipart(b"mixed", HTML + b"<p>1<p>2", HTML + b"<pre>3&#10;4\n5"))
    assert mail.text.split("\n") == ["1", "", "2", "3", "4", "[The rest is too long to show.]"]


def test_only_a_safe_picture_that_the_html_shows_is_no_attachment():
    def image(name, kind=b"image/png"):
        return b"Content-Type: %b; name=%b.png\nContent-ID: <%b@x>\n\n." % (kind, name, name)

    page = b"<img src='cid:a%40x'><img src=cid:b@x><img src=cid:svg@x><img hidden src=cid:hid@x>"
    parts = [image(b"a"), image(b"b", b"application/octet-stream"), image(b"unused")]
    parts += [image(b"svg", b"image/svg+xml"), image(b"hid")]
    mail = read_mail(multipart(b"related", HTML + page + b"cid:unused@x", *parts))
    assert [(each.content_id, each.content_type) for each in mail.pictures] == [
        ("a@x", "image/png"),
        ("b@x", "image/png"),
    ]
    assert [each.name for each in mail.attachments] == ["unused.png", "svg.png", "hid.png"]
    assert len({each.id for each in mail.pictures + mail.attachments}) == 5


def test_the_page_draws_only_pictures_that_came_with_the_mail():
    sources = ["cid:a", "data:image/png;base64,AA==", "cid:other", "/sign-out", "//x.test/a"]
    page = "".join(f"<img src='{each}'>" for each in [*sources, "data:image/svg+xml;base64,AA=="])
    shown = sanitised(f"{page}<image src=/sign-out><a href='data:text/html,x'>x</a>", {"a": "/a"})
    assert [piece.partition('"')[0] for piece in shown.split('src="')[1:]] == ["/a", sources[1]]
    assert "href" not in shown


@pytest.mark.parametrize(
    "body",
    [
        b"\nOn 5 Jan 2027 at 9:00, Bob <bob@x.test>\nwrote:\n\n> Friday?\n\nYes, at 3.",
        b"\nYes, at 3.\n\n---Original Message---\nFrom: Bob\nSent: today\nSubject: x\n\nFriday?",
        HTML + b"<p style=display:none>Sale</p><img alt=Logo><a href=https://x.test>Yes</a>, at 3.",
    ],
)
def test_a_snippet_skips_quotes_preheaders_and_links(body):
    assert snippet(b"Subject: x\n" + body) == "Yes, at 3."


def test_a_snippet_is_made_of_a_mail_that_is_cut_anywhere():
    text = "Grüße aus Köln. " * 40
    page = encodebytes(f"<style>{'p{}' * 100}</style><p>{text}".encode())
    html = b"Content-Transfer-Encoding: base64\n" + HTML + page
    content = multipart(b"alternative", HTML.replace(b"html", b"plain") + text.encode(), html)
    for end in range(400, len(content), 7):
        assert snippet(content[:end]) == text[:160], end


def test_spans_and_selectors_cannot_blow_a_small_mail_up():
    spans = "<table>" + "<tr><td colspan=999999 rowspan=999999>a<td>b" * 200
    assert html_to_text(spans) == "\n".join(["a | b"] * 200)
    sheet = f"<style>p {'div ' * 40}{{display:none}} a{{display:{'(' * 5000}</style>"
    assert html_to_text(sheet + "<div>" * 200 + "x") == "x"


def test_a_large_mail_is_read_with_few_copies_and_leaves_no_cycles():
    file = b"Content-Transfer-Encoding: base64\n" + PDF[:-4] + encodebytes(bytes(2_000_000))
    content = multipart(b"mixed", HTML + b"<ol><li>Hi", file).replace(b"\n", b"\r\n")
    gc.disable()
    tracemalloc.start()
    try:
        read_mail(content)
        left, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert left < len(content) / 5
    assert peak < 5 * len(content)


def test_the_address_that_the_sender_used_comes_first():
    headers = b"Subject: x\nDelivered-To: me@x.test\nDelivered-To: <alias@x.test>\n\n"
    assert read_mail(headers).delivered_to == ("alias@x.test", "me@x.test")
