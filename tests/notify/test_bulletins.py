import pytest

from assistant.ledger import bulletins
from assistant.ledger.records import ASSISTANT, RequestStatus
from assistant.notify.notifier import keep_channels
from assistant.service.reading.inbox import dismiss, inbox
from assistant.service.requests.outcome import NOTHING
from assistant.service.requests.submit import submit
from tests.support.receiver import rounds
from tests.support.rig import OWNER


def post(rig, key, text="From Bob"):
    with rig.service.write() as tx:
        bulletins.post(tx, key, "New mail", text, "/triage")


def test_a_bulletin_is_posted_and_told_once_and_without_its_text(notifying, receiver):
    rig = notifying(public_url="https://example.org")
    for _ in range(2):
        post(rig, "one")
        rounds(rig, hours=1)
        keep_channels(rig.service)
    [sent] = receiver.posts
    assert sent["title"] == "Countersign: New mail"
    assert sent["message"] == "https://example.org/triage"
    dismiss(rig.service, 1, 1)
    post(rig, "one")
    assert inbox(rig.service).bulletin_count == 0


def test_a_channel_with_content_gets_the_text_made_inert(notifying, receiver):
    rig = notifying(notify_urls="", notify_urls_with_content=receiver.url)
    post(rig, "one", "Hello @all\n\n" + "x" * 5000)
    rounds(rig)
    _, first, second = receiver.posts[0]["message"].splitlines()
    assert (first, len(second) < 1500) == ("Hello \N{FULLWIDTH COMMERCIAL AT}all", True)


@pytest.mark.parametrize("content", [False, True])
def test_a_routines_outcome_goes_first_and_to_every_channel(notifying, receiver, content):
    with_content = {"notify_urls": "", "notify_urls_with_content": receiver.url}
    rig = notifying(**with_content if content else {})
    run = submit(rig.service, "Brief me", OWNER)
    with rig.service.write() as tx:
        tx.requests.end(run.id, RequestStatus.DONE, ASSISTANT, answer="Done: 1 mail")
        bulletins.post(tx, bulletins.RUN + run.id, "Ran", "", "/", answers=run.text)
    rounds(rig)
    words = ["Asked: Brief me", "The assistant says:", "│ Done: 1 mail"]
    assert receiver.posts[0]["message"].splitlines()[1:] == [NOTHING, *words * content]


def test_a_burst_is_one_notification_of_what_is_new_and_not_dismissed(rig, notifying, receiver):
    post(rig, "from before the channel")
    rig.clock.pass_(minutes=1)
    rig, receiver.status = notifying(), 503
    for number in range(9):
        post(rig, str(number))
    rounds(rig)
    rounds(rig, seconds=29)
    dismiss(rig.service, 2, 2)
    receiver.status = 200
    rounds(rig, seconds=1)
    rounds(rig, hours=1)
    assert receiver.titles == ["Countersign: 9 bulletins", "Countersign: 8 bulletins"]
    assert receiver.posts[-1]["message"].endswith("• New mail\nand 3 more")
