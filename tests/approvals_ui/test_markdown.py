import pytest
from lxml import html

from approvals_ui.sanitising import from_markdown


@pytest.mark.parametrize(
    ("answer", "tags", "text"),
    [
        ("**Two** lines\nstay two", ["p", "strong", "br"], "Two lines\nstay two"),
        ("<img src=x onerror=y> <b>", ["p"], "<img src=x onerror=y> <b>"),
        ("![a](https://example.net/?q)", ["p", "a"], "!a (https://example.net/?q)"),
        ("[bank.com](https://example.net)", ["p", "a"], "bank.com (https://example.net)"),
        ("[a](javascript:alert(1))", ["p"], "[a](javascript:alert(1))"),
        ("Ann <ann@example.com>", ["p", "a"], "Ann ann@example.com"),
        ("[note]: keep", ["p"], "[note]: keep"),
    ],
)
def test_an_answer_is_formatted_but_loads_and_hides_nothing(answer, tags, text):
    shown = html.fromstring(from_markdown(answer))
    assert ([each.tag for each in shown.iter()], shown.text_content()) == (tags, text)


def test_an_answer_cannot_link_into_countersign():
    assert "href" not in from_markdown("[Approve](/decisions)")
