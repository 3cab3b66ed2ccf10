"""What closes a conversation is true now: after later decisions, and after cancelling."""

from lxml import html

from assistant.service.requests import submit
from assistant.service.requests.outcome import NOTHING
from tests.support import plans, stories
from tests.support.rig import MAIL, MAIN_JOB, OWNER, TOKEN, by_tool
from tests.support.scripts import TO_EMAIL, mail
from tests.support.showcase import app_of
from tests.support.smtp_server import DROP_AFTER_STORING, meanwhile
from tests.support.visitor import Visitor

HEADLINE = "Mail “Hi” to bob@example.com"


def reply(owner, action):
    page = html.fromstring(owner.get(f"/threads/{action.thread_id}").text)
    return page.get_element_by_id(f"{action.request_id}-reply")


def words(element):
    return " ".join(element.text_content().split())


def fates(element):
    """By heading, the lines that tell what came of the cancelling."""
    found = {}
    for line in element.xpath(".//dl[@class='fates']/dd"):
        heading = line.xpath("string(preceding-sibling::dt[1])")
        found.setdefault(heading.removesuffix(":"), []).append(words(line))
    return found


def buttons(element):
    return element.xpath(".//button/text()")


def test_an_overtaken_answer_is_folded_away_before_the_outcome(scripted, model, smtp):
    rig, owner = scripted, Visitor(app_of(scripted))
    owner.post("/sign-in", token=TOKEN)
    model.script(supervisor=[TO_EMAIL, "It was refused."], email=[mail(), "Refused."])
    failed = stories.refused(rig, smtp)
    before = reply(owner, failed)
    assert words(before) == f"{NOTHING} Failed: 1 mail. The assistant says It was refused."

    rig.decide(stories.again(rig, failed), "approve")
    after = reply(owner, failed)
    [folded] = after.xpath("details[not(@open)]")
    assert words(folded).endswith("Things have changed since. It was refused.")
    assert words(after).endswith("refused. Done: 1 mail.")
    assert after.get("data-version") != before.get("data-version")


def test_basic_mode_leaves_no_old_line_standing_after_an_edit(rig, smtp, owner):
    card = stories.undo(rig, stories.later(rig, smtp))
    card = rig.decide(card, "edit", args={"subject": "Other"})
    shown = reply(owner, stories.cancel(rig, card) if card.later else card)
    for folded in shown.xpath("details"):
        folded.drop_tree()
    assert "set for" not in words(shown)


def test_the_api_says_when_an_answer_is_outdated(rig, smtp, api):
    card = stories.later(rig, smtp)
    path = f"/api/v1/requests/{card.request_id}"
    assert api.get(path).json["answer_outdated"] is False
    rig.decide(stories.undo(rig, card), "reject")
    assert api.get(path).json["answer_outdated"] is True


def test_cancelling_stops_an_invitation_that_waits_for_a_retry(rig, smtp, owner, clock):
    event = stories.invitation_put_off(rig, smtp)
    owner.post(f"/requests/{event.request_id}/cancel")
    clock.pass_(hours=1)
    rig.work()
    shown = reply(owner, event)
    [stopped], [cut_short] = fates(shown).values()
    assert list(fates(shown)) == [
        "Stopped before anything was done",
        "Stopped after a part had been done",
    ]
    assert (stopped[:6], cut_short[:7]) == ("Mail “", "Added “")
    assert cut_short.endswith("Not mailed: bob@example.com.")
    assert words(shown).endswith("Partly done: 1 event. Withdrawn: 1 mail.")
    assert (smtp.envelopes, buttons(shown)) == ([], [])


def test_cancelling_names_what_had_already_happened(rig, smtp, owner):
    event = stories.booked_then_cancelled(rig, smtp)
    assert fates(reply(owner, event))["Had already happened"] == [event.receipt.summary]


def test_cancelling_names_the_mail_that_the_server_already_had(rig, smtp, owner):
    card = rig.proposal(MAIL)
    smtp.faults.append(meanwhile(lambda: submit.cancel(rig.service, card.request_id, OWNER)))
    card = rig.decide(card, "approve")
    shown = reply(owner, card)
    assert fates(shown) == {"Was under way, and could not be stopped": [card.receipt.summary]}
    assert words(shown).endswith("Done: 1 mail.")


def test_cancelling_does_not_claim_to_have_stopped_a_mail_in_doubt(rig, smtp, owner):
    event, letter = by_tool(rig.ask(MAIN_JOB))
    smtp.faults.append(DROP_AFTER_STORING)
    letter = stories.cancel(rig, rig.decide(letter, "approve"))
    assert fates(reply(owner, event))["May have happened already"] == [letter.receipt.summary]


def test_what_outlasts_a_finished_request_can_be_cancelled(rig, smtp, owner):
    card = stories.later(rig, smtp)
    assert buttons(reply(owner, card)) == ["Cancel what is left"]
    owner.post(f"/requests/{card.request_id}/cancel")
    shown = reply(owner, card)
    assert (fates(shown), buttons(shown)) == ({"Stopped before anything was done": [HEADLINE]}, [])


def test_a_failed_request_offers_to_cancel_only_while_something_is_left(rig, owner):
    [card] = plans.plan(rig, plans.MAIL)
    assert buttons(reply(owner, card)) == ["Retry", "Cancel what is left"]
    assert buttons(reply(owner, rig.decide(card, "reject"))) == ["Retry"]


def test_a_newer_message_says_that_it_let_an_approval_stand(rig, smtp, owner):
    smtp.faults.append(stories.NOT_NOW)
    card = stories.sent(rig, smtp)
    rig.clock.pass_(seconds=1)
    rig.ask("What is on my calendar today?", card.thread_id)
    shown = reply(owner, card)
    assert words(shown).startswith("A newer message replaced this request.")
    assert list(fates(shown)) == ["Was approved, and so was not stopped"]
    assert buttons(shown) == ["Cancel what is left"]


def test_a_failure_that_can_no_longer_be_retried_says_how_to_go_on(rig, owner):
    [card] = plans.plan(rig, plans.MAIL)
    rig.ask("What is on my calendar today?", card.thread_id)
    shown = reply(owner, card)
    assert (buttons(shown), words(shown).endswith("Ask again if you still want it.")) == ([], True)
