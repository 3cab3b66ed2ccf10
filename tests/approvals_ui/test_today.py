"""Today. The rig's day is Wednesday 6 January 2027, at 10:00."""

import threading

import pytest

from approvals_ui.pages import today
from assistant.accounts.mail import Flag, threads
from assistant.service.reading import queries, recent_mail
from tests.support.calendar_mails import cancellation, request
from tests.support.inbox import deliver, desk, dovecot, received  # noqa: F401
from tests.support.meetings import ANNS, WEEKLY, entry
from tests.support.showcase_week import CALL, all_day, guests, store, timed
from tests.support.visitor import parsed, words
from tests.support.waiting import free_port, wait_for


def rows(owner, section):
    page = parsed(owner.get("/today"))
    return [words(it) for it in page.xpath(f"//*[@id='{section}']/*/li")]


def test_an_empty_day_says_so_and_names_what_comes_next(owner, rig):
    text = words(parsed(owner.get("/today")))
    assert ("Nothing is on today" in text, "No mailbox is connected" in text) == (True, True)
    store(rig, "", all_day("Holiday", 7, 8), timed("Review", "08T0900", "1000"))
    assert "After today: Review, Fri 8 Jan, 09:00" in words(parsed(owner.get("/today")))


def test_a_meeting_opens_to_its_link_its_guests_answers_and_the_latest_mail(owner, rig):
    people = guests(bob="ACCEPTED", raj="DECLINED")
    store(rig, "", timed("Stand-up", "06T0900", "0915", *guests(cy="ACCEPTED")))
    store(rig, "", timed("Planning", "06T1400", "1500", CALL, *people), all_day("Fair", 6, 7))
    store(rig, "", timed("Skipped", "06T1100", "1200", *guests("ann@example.com", "DECLINED")))
    mails = [deliver(rig, received(Date=f"{day} Jan 2027 09:00 +0100")) for day in (1, 2, 3, 4)]
    deliver(rig, received(From="ann@example.com", Cc="bob@example.com"))

    page = parsed(owner.get("/today"))
    assert [words(it) for it in page.xpath("//*[@id='day']//li/a[span] | //summary")] == [
        "All day Fair",
        "09:00–09:15 Stand-up 1 guest",
        "11:00–12:00 Skipped Declined",
        "14:00–15:00 Planning Next 2 guests, 1 declined",
    ]
    [planning] = page.xpath("//details[@open]")
    assert (
        words(planning.find_class("guests")[0])
        == "raj@example.com Declined bob@example.com Accepted"
    )
    link, details, *latest = planning.xpath(".//@href")
    assert (link, latest) == (CALL.partition(":")[2], [f"/mail/{it}" for it in mails[:0:-1]])
    assert "Planning</h1>" in owner.get(details).text


def test_each_invitation_is_listed_once_and_can_be_answered(owner, rig):
    def titles(section):
        return parsed(owner.get("/today")).xpath(f"//*[@id='{section}']//strong/text()")

    store(rig, "", entry(*ANNS, WEEKLY, uid="weekly", title="Weekly"), entry(*ANNS))
    store(rig, "", timed("Over", "06T0800", "0900", *ANNS))
    deliver(rig, request(WEEKLY, uid="weekly", title="Weekly"))
    deliver(rig, request(uid="new", title="Lunch"))
    deliver(rig, cancellation())
    assert (titles("invitations"), titles("changes")) == (["Lunch", "Weekly"], ["Review"])
    assert rows(owner, "needing") == []

    for button in ("Accept Lunch", "Decline Weekly"):
        owner.form("/today", button).send()
    for card in queries.waiting(rig.service).items:
        rig.decide(card, "approve")
    assert (titles("invitations"), rows(owner, "needing")) == ([], [])


def test_those_who_wait_and_those_who_are_waited_for_are_listed(owner, rig):
    mine = {"From": "me@example.org", "To": "Cy <cy@example.com>"}
    deliver(rig, received(Subject="Quote", Date="2 Jan 2027 09:00 +0100", **mine))
    deliver(rig, received())
    deliver(rig, received(Subject="Sale", Precedence="bulk"))
    assert rows(owner, "needing") == ["Budget Bob Ray · since yesterday"]
    assert rows(owner, "awaited") == ["Quote To Cy · for 4 days"]

    for number in range(today.MOST_ROWS + 1):
        deliver(rig, received(Subject=f"Question {number}"))
    assert len(rows(owner, "needing")) == today.MOST_ROWS
    assert '<a href="/mail?view=needs-reply">2 more in Mail</a>' in owner.get("/today").text


def test_only_the_conversations_that_have_changed_are_judged_again(desk, clock, monkeypatch):
    service, judged, group = desk.rig.service, [], threads.conversations
    mailbox = service.accounts.mailbox

    def noted(mails, owner):
        judged.extend(mail.subject for mail in mails)
        return group(mails, owner)

    def look():
        """The subjects that wait, and those that were judged to learn it."""
        judged.clear()
        wait_for(mailbox.stamp, "the folders to have been still for a moment")
        return {wait.mail.subject for wait in recent_mail.recent(service).waits}, set(judged)

    monkeypatch.setattr(threads, "conversations", noted)
    one, two = (desk.deliver(Subject=subject) for subject in ("One", "Two"))
    assert (look(), look()) == (({"One", "Two"}, {"One", "Two"}), ({"One", "Two"}, set()))
    desk.deliver(Subject="Three")
    assert look() == ({"One", "Two", "Three"}, {"Three"})
    mailbox.mark([one], {Flag.ANSWERED: True})
    assert look() == ({"Two", "Three"}, {"One"})
    mailbox.move([two], "trash")
    assert look() == ({"Three"}, {"Two"})
    clock.pass_(days=31)
    assert look() == (set(), set())


class TestAnAccountThatIsAway:
    @pytest.fixture
    def rig(self, open_rig, request):
        setting, address = getattr(request, "param", ("name", ""))
        rig = open_rig(**{setting: address.format(free_port())})
        store(rig, "", timed("Planning", "06T1400", "1500", *guests(bob="ACCEPTED")))
        return rig

    @pytest.mark.parametrize("rig", [("caldav_url", "http://127.0.0.1:{}/")], indirect=True)
    def test_without_the_calendar_the_mail_still_shows(self, owner, rig):
        deliver(rig, received())
        page = owner.get("/today")
        assert (page.status_code, "Your calendar cannot be shown" in page.text) == (200, True)
        assert ("Nothing is on today" in page.text, len(rows(owner, "needing"))) == (False, 1)

    @pytest.mark.parametrize("rig", [("imap_url", "imap://me@127.0.0.1:{}")], indirect=True)
    def test_without_the_mailbox_the_events_still_show(self, owner, rig):
        [planning] = rig.events()
        for path in ("/today", "/agenda", f"/agenda/{planning.id}"):
            page = owner.get(path)
            assert (page.status_code, "Planning" in page.text) == (200, True)
            assert "under Mailbox in Settings" in page.text, path
            assert "Nobody waits" not in page.text

    def test_a_mailbox_that_hangs_is_not_waited_for(self, owner, monkeypatch):
        over = threading.Event()
        monkeypatch.setattr(recent_mail, "recent", lambda _: over.wait(60))
        monkeypatch.setattr(today, "PATIENCE_SECONDS", 0.05)
        page = owner.get("/today")
        over.set()
        assert (page.status_code, "The mailbox is slow to answer" in page.text) == (200, True)
