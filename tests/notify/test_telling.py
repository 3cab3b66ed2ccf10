"""When a channel hears of a plan, and when it does not."""

import logging

from assistant.notify.notifier import tell
from assistant.service.decisions.decide import undo
from assistant.service.decisions.setbacks import dismiss
from assistant.service.reading.queries import waiting_count
from tests.support.model_server import Http
from tests.support.receiver import SECRET, rounds
from tests.support.rig import EVENT, MAIL, MAIN_JOB, OWNER, by_tool
from tests.support.scripts import TO_EMAIL, mail
from tests.support.smtp_server import DROP_AFTER_STORING

ONE, TWO = "Countersign: 1 card needs you", "Countersign: 2 cards need you"


def test_a_plan_is_one_notification_with_kinds_a_count_and_a_link_only(notifying, receiver):
    rig = notifying(public_url="https://example.org/countersign/")
    first, _ = rig.ask(MAIN_JOB).actions
    rounds(rig)
    rounds(rig, minutes=5)
    [post] = receiver.posts
    kinds = "Mail, Event" if first.tool == "send_email" else "Event, Mail"
    assert post["title"] == TWO
    assert post["message"] == f"{kinds}\nhttps://example.org/countersign/actions/{first.id}"


def test_nothing_is_said_while_the_agents_work_and_later_cards_are_news(notifying, receiver, model):
    rig = notifying(model="scripted", openai_base_url=model.url)
    heard_meanwhile = []

    def third():
        tell(rig.service, rig.service.channels[0])
        heard_meanwhile.extend(receiver.titles)
        return mail(subject="Third")

    model.script(supervisor=[[TO_EMAIL, TO_EMAIL]], email=[mail(), mail(subject="Second"), third])
    first, _ = rig.ask("Remind bob@example.com").actions
    rig.decide(first, "approve")
    assert heard_meanwhile == []
    rounds(rig)
    model.script(email=[mail(subject="Fourth")])
    rig.decide(rig.request_of(first).actions[1], "reject")
    rounds(rig)
    assert receiver.titles == [TWO, TWO]
    assert receiver.link.endswith(rig.request_of(first).actions[-1].id)


def test_a_card_that_was_decided_meanwhile_is_not_announced(notifying, receiver):
    rig = notifying()
    rig.decide(rig.proposal(MAIL), "reject")
    rounds(rig)
    assert receiver.posts == []


def test_what_the_person_brought_about_is_no_news(notifying, receiver):
    rig = notifying(undo_seconds=5)
    event, letter = by_tool(rig.ask(MAIN_JOB))
    rounds(rig)
    approved = rig.decide(letter, "approve")
    undo(rig.service, letter.id, approved.revision, OWNER)
    rounds(rig)
    rig.decide(rig.action(letter), "approve")
    rig.decide(rig.action(event), "reject")
    rounds(rig)
    assert (rig.action(letter).status, receiver.titles) == ("pending", [TWO])


def test_a_card_that_comes_back_by_itself_is_news(notifying, receiver):
    rig = notifying()
    waiting = rig.proposal(EVENT)
    rounds(rig)
    rig.decide(rig.proposal("Schedule lunch tomorrow at 2pm"), "approve")
    assert rig.decide(waiting, "approve").status == "pending"
    rounds(rig)
    assert (receiver.titles, receiver.link.endswith(waiting.id)) == ([ONE, ONE], True)


def test_an_unknown_outcome_is_news_though_its_request_has_ended(notifying, receiver, smtp):
    rig = notifying()
    smtp.faults.append(DROP_AFTER_STORING)
    assert rig.request_of(rig.decide(rig.proposal(MAIL), "approve")).status == "done"
    rounds(rig)
    [post] = receiver.posts
    assert post["message"].startswith("Mail with an unknown outcome\n")


def test_a_new_channel_hears_nothing_of_what_is_past(rig, notifying, receiver):
    rig.proposal(MAIL)
    rig.clock.pass_(days=3)
    rig = notifying()
    new = rig.proposal(EVENT)
    rounds(rig)
    assert (receiver.titles, receiver.link.endswith(new.id)) == ([ONE], True)


def test_a_failing_channel_is_tried_five_times_and_logged_without_its_url(
    notifying, receiver, caplog
):
    caplog.set_level(logging.DEBUG)
    rig, receiver.status = notifying(), 500
    rig.proposal(MAIL)
    rounds(rig)
    rounds(rig, seconds=29)
    assert len(receiver.posts) == 1
    for _ in range(6):
        rounds(rig, hours=1)
    logged = [record.message for record in caplog.records if hasattr(record, "channel")]
    assert logged == [*["notification.failed"] * 4, "notification.given_up"]
    assert len(receiver.posts) == 5
    assert SECRET not in str([vars(record) for record in caplog.records])


def test_a_retry_counts_only_what_still_waits(notifying, receiver):
    rig, receiver.status = notifying(), 503
    event, _ = by_tool(rig.ask(MAIN_JOB))
    rounds(rig)
    rig.decide(event, "approve")
    receiver.status = 200
    rounds(rig, minutes=1)
    rounds(rig, hours=1)
    assert receiver.titles == [TWO, ONE]


def test_a_refused_mail_is_announced_and_reminded_of_until_it_is_dismissed(
    notifying, receiver, smtp
):
    rig = notifying()
    smtp.faults.extend(["550 No"] * 2)
    rig.decide(rig.proposal(MAIL), "approve")
    dismissed = rig.decide(rig.proposal(MAIL), "approve")
    rounds(rig)
    assert [post["message"].split("\n")[0] for post in receiver.posts] == ["Mail that failed"] * 2
    dismiss(rig.service, dismissed.id, dismissed.revision, OWNER)
    rounds(rig, hours=25)
    rounds(rig, days=30)
    assert receiver.titles == [ONE, ONE, "Countersign reminder: 1 card needs you"]
    assert waiting_count(rig.service) == 1


def test_a_stuck_mail_is_announced_once_and_again_when_it_is_given_up(notifying, receiver, smtp):
    rig = notifying()
    smtp.faults.extend(["451 Later"] * 10)
    rig.decide(rig.proposal(MAIL), "approve")
    for _ in range(10):
        rounds(rig, minutes=5)
        rig.work()
    rounds(rig)
    said = [post["message"].split("\n")[0] for post in receiver.posts]
    assert said == ["Mail that is stuck", "Mail that failed"]


def test_a_request_that_fails_is_announced_once_and_without_its_words(notifying, receiver, model):
    rig = notifying(model="scripted", openai_base_url=model.url)
    model.script(supervisor=[Http(401)])
    failed = rig.ask("Remind Bob")
    rounds(rig)
    rounds(rig, hours=25)
    [post] = receiver.posts
    assert post["title"] == "Countersign: a request has failed"
    assert post["message"] == f"{rig.service.pages_url()}/threads/{failed.thread_id}"
