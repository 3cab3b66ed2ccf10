"""What a delegate's channel hears, and what the owner's hears beside it."""

from contextlib import closing

import pytest

from assistant.ledger import bulletins
from assistant.notify import delegates
from assistant.notify.notifier import keep_channels, tell
from assistant.service.decisions.decide import undo
from assistant.service.delegates.narrowing import narrowed
from tests.support.delegated import SUPERVISOR, Helper
from tests.support.model_server import Http, call
from tests.support.receiver import SECRET, Receiver, rounds
from tests.support.rig import EVENT, MAIL, MAIN_JOB, OWNER, by_tool
from tests.support.scripts import TO_EMAIL
from tests.support.waiting import wait_for

ONE, TWO = "Countersign: 1 card needs you", "Countersign: 2 cards need you"


@pytest.fixture
def pats():
    with closing(Receiver()) as server:
        yield server


def all_rounds(rig, **later):
    rounds(rig, **later)
    for delegate, channel in delegates.channels(rig.service).items():
        tell(narrowed(rig.service, delegate), channel)
    keep_channels(rig.service)


@pytest.mark.parametrize("content", [False, True])
def test_a_delegate_hears_once_of_the_cards_of_their_grant_alone(
    notifying, receiver, pats, content
):
    rig = notifying()
    Helper(rig, "Pat", "calendar", notify=pats.url, notify_content=content)
    event, _ = by_tool(rig.ask(MAIN_JOB))
    rig.ask(MAIL)
    with rig.service.write() as tx:
        bulletins.post(tx, "news", "News", "For the owner", "/")
    all_rounds(rig)
    all_rounds(rig, days=1)
    [post] = pats.posts
    kinds, link, *headlines = post["message"].splitlines()
    assert (post["title"], kinds, link.endswith(f"/actions/{event.id}")) == (ONE, "Event", True)
    assert ["review" in each for each in headlines] == [True] * content
    assert sorted(receiver.titles[:3]) == [ONE, TWO, "Countersign: News"]
    assert ["reminder" in each for each in receiver.titles[3:]] == [True, True]


def test_one_url_for_the_owner_and_a_delegate_is_two_channels(notifying, receiver):
    rig = notifying()
    Helper(rig, "Pat", "mail", notify=receiver.url)
    rig.ask(MAIN_JOB)
    all_rounds(rig)
    assert receiver.titles == [TWO, ONE]


def test_each_hears_of_a_card_that_the_other_has_brought_back(notifying, receiver, pats):
    rig = notifying(undo_seconds=5)
    pat = Helper(rig, "Pat", "mail", notify=pats.url)
    [card] = pat.ask(MAIL).actions
    all_rounds(rig)
    for by, heard in ((pat.actor, (2, 1)), (OWNER, (2, 2))):
        pat.record(card, "approve")
        undo(rig.service, card.id, rig.action(card).revision, by)
        all_rounds(rig, seconds=1)
        assert (len(receiver.posts), len(pats.posts)) == heard


def test_only_the_owner_hears_that_an_approval_of_a_delegates_has_failed(
    notifying, receiver, pats, smtp
):
    rig = notifying()
    pat = Helper(rig, "Pat", "mail", notify=pats.url)
    smtp.refuse["bob@example.com"] = "550 No such user"
    pat.decide(rig.proposal(MAIL), "approve")
    all_rounds(rig)
    assert (pats.posts, receiver.posts[0]["message"].splitlines()[0]) == ([], "Mail that failed")


def test_failures_and_questions_go_only_to_whoever_asked(notifying, receiver, pats, model):
    rig = notifying(model="scripted", openai_base_url=model.url)
    pat, sam = Helper(rig, "Pat", "mail", notify=pats.url), Helper(rig, "Sam", "mail")
    model.prompts["supervisor"] = SUPERVISOR
    for asker in (rig, sam, pat):
        model.script(supervisor=[Http(400), TO_EMAIL], email=[call("ask_user", question="Who?")])
        failed, _ = asker.ask("Fail"), asker.ask("Ask")
        all_rounds(rig, minutes=1)
    all_rounds(rig, minutes=1)
    for each in (receiver, pats):
        assert sorted(each.titles) == [ONE, "Countersign: a request has failed"]
    assert any(it["message"].endswith(f"/threads/{failed.thread_id}") for it in pats.posts)


@pytest.mark.parametrize("end", ["revoked", "lapsed"])
def test_a_failed_notification_is_tried_again_until_the_grant_ends(notifying, pats, end, caplog):
    rig = notifying()
    pat = Helper(rig, "Pat", "calendar", notify=pats.url, until="2027-01-06")
    [channel] = delegates.channels(rig.service).values()
    pats.status = 500
    rig.ask(EVENT)
    all_rounds(rig)
    all_rounds(rig, seconds=31)
    assert len(pats.posts) == 2
    assert SECRET not in repr([vars(each) for each in caplog.records])
    pat.revoke() if end == "revoked" else rig.clock.pass_(days=1)
    rig.clock.pass_(minutes=3)
    tell(narrowed(rig.service, pat.delegate), channel)  # its thread may still run
    assert (len(pats.posts), delegates.channels(rig.service)) == (2, {})


@pytest.mark.slow
def test_delegates_come_and_go_while_a_worker_runs_and_one_that_hangs_delays_nobody(
    installation, receiver, pats
):
    def add(name, url):
        added = installation.run("delegates", "add", name, "--decide", "mail", "--notify", url)
        assert added.returncode == 0, added

    installation.configure(notify_urls=receiver.url)
    installation.start()
    with closing(Receiver()) as hanging:
        hanging.dripping = True
        add("Hal", hanging.url)
        add("Pat", pats.url)
        installation.proposal(MAIL)
        wait_for(lambda: hanging.posts and pats.posts and receiver.posts, "the notifications")
        installation.proposal(MAIL)
        wait_for(lambda: len(pats.posts) == len(receiver.posts) == 2, "the second ones")
        assert len(hanging.posts) == 1  # its first has not ended
        assert installation.run("delegates", "revoke", "Pat").returncode == 0
        installation.proposal(MAIL)
        wait_for(lambda: len(receiver.posts) == 3, "the owner's third")
        assert len(pats.posts) == 2
