import pytest
from lxml import html

from assistant.ledger import searching
from assistant.ledger.records import RequestStatus
from assistant.service.decisions import setbacks
from assistant.service.reading import finding
from assistant.service.requests import failures
from assistant.service.requests.state import State
from tests.support import stories
from tests.support.databases import database  # noqa: F401
from tests.support.model_server import Http
from tests.support.plans import MAIL, plan
from tests.support.rig import MAIL as LETTER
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
    found = {words: finding.find(rig.service, words).items for words in expected}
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


def rows(owner, query=""):
    page = html.fromstring(owner.get(f"/requests?{query}").text)
    return {
        each.get("id"): " ".join(each.text_content().split()) for each in page.xpath("//main//li")
    }


def test_the_history_page_names_each_action_and_what_came_of_it(owner, rig, smtp):
    rest = stories.half_sent_then_completed(rig, smtp)
    assert rows(owner)[rest.request_id].endswith(
        "Mail “Hi” to bob@example.com, carl@example.com Partly done, then proposed again "
        "Mail “Hi” to karl@example.com Done Done"
    )


def test_a_filter_finds_an_outcome_in_any_action_but_not_one_that_was_put_right(owner, rig, smtp):
    told = ("sent", "refused", "refused_then_sent", "booked_and_mail_refused", "unknown", "later")
    made = {getattr(stories, name)(rig, smtp).request_id: name for name in told}
    expected = {
        "failed": ["booked_and_mail_refused", "refused"],
        "failed&q=mockups": ["booked_and_mail_refused"],
        "done": ["booked_and_mail_refused", "refused_then_sent", "sent"],
        "partial": ["booked_and_mail_refused"],
        "needs_you": ["unknown", "booked_and_mail_refused", "refused"],
        "unknown": ["unknown"],
        "later": ["later"],
        "nonsense": list(told[::-1]),
        **{name: [] for name in ("rejected", "undelivered", "answered", "expired", "cancelled")},
    }
    found = {name: [made[each] for each in rows(owner, f"outcome={name}")] for name in expected}
    assert found == expected
    assert "Show any outcome" in owner.get("/requests?outcome=rejected").text


def test_a_filtered_page_is_full_and_leads_to_no_empty_one(rig, smtp):
    told = [stories.refused_then_sent, stories.refused] * 4 + [stories.refused_then_sent] * 3
    failed = [story(rig, smtp).request_id for story in told][1:8:2]
    first = finding.find(rig.service, "hello", State.FAILED, limit=2)
    second = finding.find(rig.service, "hello", State.FAILED, first.next, limit=2)
    assert [each.id for each in (*first.items, *second.items)] == failed[::-1]
    assert second.next is None


def test_the_link_to_older_requests_keeps_the_filter(owner, rig):
    [action] = plan(rig, MAIL)
    made = [answered(rig, "Hello") for _ in range(51)]
    first = html.fromstring(owner.get("/requests?outcome=answered").text)
    older = first.xpath("string(//a[.='Older']/@href)").partition("?")[2]
    assert list(rows(owner, older)) == made[:1]
    assert action.request_id in rows(owner, older.replace("answered", ""))


def log(owner, action):
    page = html.fromstring(owner.get(f"/threads/{action.thread_id}").text)
    for time in page.xpath("//ol[@id='log']/li/span[@class='hint']"):
        time.drop_tree()
    return [" ".join(each.text_content().split()) for each in page.xpath("//ol[@id='log']/li")]


HI, YOU = "Mail “Hi” to bob@example.com", "by you through the API"


def sent_again(rig, smtp):
    return stories.settle(rig, stories.unknown(rig, smtp), "retry")


def stopped(rig, smtp):
    return stories.cancel(rig, stories.invitation_put_off(rig, smtp))


def dismissed(rig, smtp):
    failed = stories.refused(rig, smtp)
    return setbacks.dismiss(rig.service, failed.id, failed.revision, OWNER)


@pytest.mark.parametrize(
    ("story", "beginning"),
    [
        (stories.later, f"Mail set for Friday 8 January 2027, 09:00 {YOU} {HI}"),
        (stories.later_then_rejected, f"Mail taken back with Undo {YOU} {HI}"),
        (stories.later_then_cancelled, f"Mail withdrawn {YOU} {HI} The request was cancelled."),
        (stories.refused, f"Mail failed {HI} Did not send"),
        (stories.refused_then_sent, f"Mail proposed again {YOU} {HI}"),
        (stories.half_sent_then_completed, f"Mail proposed for what was missing {YOU} Mail “Hi”"),
        (stories.unknown_and_arrived, f"Mail confirmed as arrived {YOU} {HI}"),
        (stories.unknown_and_left, f"Mail left with its outcome unknown {YOU} {HI}"),
        (sent_again, f"Mail released to be sent again {YOU} {HI}"),
        (stopped, f"Event stopped {YOU} Event “"),
        (dismissed, f"Mail dismissed {YOU} {HI}"),
    ],
)
def test_each_line_says_what_happened_to_which_action(owner, rig, smtp, story, beginning):
    lines = log(owner, story(rig, smtp))
    assert [each[: len(beginning)] for each in lines].count(beginning) == 1, lines


def test_a_retry_is_told_with_its_cause_and_not_as_an_approval(owner, rig, smtp, clock):
    smtp.faults.append(stories.NOT_NOW)
    action = stories.sent(rig, smtp)
    clock.pass_(minutes=1)
    rig.work()
    _, _, approved, started, put_off, retried, done, _ = log(owner, action)
    assert (approved, started) == (f"Mail approved {YOU} {HI}", f"Mail started {HI}")
    assert put_off.startswith(f"Mail put off for another try {HI}")
    assert "Try later" in put_off
    assert (retried, done[:9]) == (f"Mail tried again (try 2) {HI}", "Mail done")


def test_a_stuck_mails_cause_is_told_once_for_each_try_that_met_it(owner, rig, smtp, clock):
    smtp.faults.extend([stories.NOT_NOW] * 2)
    action = stories.sent(rig, smtp)
    for _ in range(2):
        clock.pass_(minutes=1)
        rig.work()
    assert sum("Try later" in line for line in log(owner, action)) == 2


def test_a_line_keeps_the_headline_of_its_time(owner, rig):
    action = rig.decide(rig.proposal(LETTER), "edit", args={"subject": "Hey"})
    _, proposed, edited, *_ = log(owner, action)
    assert proposed == f"Mail proposed {HI}"
    assert edited.startswith(f"Mail edited and approved {YOU} Mail “Hey” to bob@example.com")


@pytest.mark.parametrize(
    ("button", "what"), [("revise", "sent back for changes"), ("reject", "rejected")]
)
def test_asking_for_changes_is_told_from_rejecting_with_a_reason(owner, rig, button, what):
    action = rig.proposal(LETTER)
    owner.post(f"/actions/{action.id}/decision", type=button, revision=1, message="Too long.")
    assert log(owner, action)[2] == f"Mail {what} by you on this page {HI} Too long."


def test_a_failed_request_needs_the_person_until_it_is_dismissed(owner, api, scripted, model):
    model.script(supervisor=[Http(401)])
    request = scripted.ask("Remind Bob")
    assert list(rows(owner, "outcome=needs_you")) == [request.id]
    assert api.get(f"/api/v1/requests/{request.id}").json["needs_person"] is True
    failures.dismiss(scripted.service, request.id, OWNER)
    assert rows(owner, "outcome=needs_you") == {}
    assert log(owner, request)[-1] == f"Request dismissed {YOU}"
