from lxml import html

from assistant.ledger import searching
from assistant.ledger.records import RequestStatus
from assistant.service.reading import queries
from tests.support.databases import database  # noqa: F401
from tests.support.plans import MAIL, plan
from tests.support.rig import OWNER


def answered(rig, text, answer=""):
    with rig.ledger.write() as tx:
        request = tx.requests.add(tx.threads.add(OWNER.name), text, OWNER, None)
        tx.requests.end(request.id, RequestStatus.DONE, OWNER, answer=answer)
    return request.id


def test_search_finds_the_words_of_requests_answers_and_actions(rig):
    percent, answer = answered(rig, "Cut 5% of it"), answered(rig, "Any news?", "From a_b: 50")
    [action] = plan(rig, {**MAIL, "body": 'Grüße aus "Köln", 周五见'})
    expected = {
        "%": [percent],
        "_": [answer],
        "5_": [],
        "NEWS from": [answer],
        "news cut": [],
        'GRÜSSE "köln"': [action.request_id],
        "周五": [action.request_id],
        "it": [action.request_id, percent],
        "subject": [],
    }
    found = {words: queries.search(rig.service, words, None).items for words in expected}
    assert {words: [each.id for each in items] for words, items in found.items()} == expected


def test_the_pages_of_a_search_hold_each_match_once(owner, rig, monkeypatch):
    monkeypatch.setattr(searching, "ROWS_AT_ONCE", 7)
    made = [answered(rig, f"Number {n} & {'odd' if n % 9 else 'nine'}") for n in range(60)]
    first = html.fromstring(owner.get("/requests?q=%26+odd%00").text)
    assert "No request matches" in first.text_content()
    first = html.fromstring(owner.get("/requests?q=%26+odd").text)
    second = html.fromstring(owner.get(first.xpath("string(//a[.='Older']/@href)")).text)
    listed = [*first.xpath("//main//li/@id"), *second.xpath("//main//li/@id")]
    assert listed == [each for n, each in enumerate(made) if n % 9][::-1]
