"""Finding a time with an outsider, checked at Dovecot, Radicale and the SMTP server."""

from contextlib import closing
from functools import partial
from zoneinfo import ZoneInfo

import icalendar
import pytest

from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.installation import SHORT_LEASE
from tests.support.mailboxes import ImapAccount, MaildirAccount, letter
from tests.support.offers import ANN, READING, Host, arrange, picks, proposes
from tests.support.scripts import TO_CALENDAR
from tests.support.triage import imap_url
from tests.support.waiting import wait_for

pytestmark = pytest.mark.slow


@pytest.fixture
def host(open_rig, smtp, model, dovecot, radicale):
    dav = radicale.new_user()
    calendar = dav.make_calendar()
    with closing(ImapAccount(dovecot)) as account:
        settings = {
            "imap_url": imap_url(account.login, dovecot.port),
            "caldav_url": dav.url_with_login,
            "smtp_url": smtp.url,
            "model": "scripted",
            "openai_base_url": model.url,
        }
        host = Host(partial(open_rig, **settings), model, smtp, account)
        host.on_server = lambda: sorted(
            (when(event), event["SUMMARY"], event.get("STATUS"), event.get("ATTENDEE"))
            for event in icalendar.Calendar.from_ical(dav.request("GET", calendar).text).events
        )
        yield host
        host.rig.service.accounts.mailbox.close()


def when(event):
    return f"{event.start.astimezone(ZoneInfo('Europe/Berlin')):%a %H:%M}"


def held(*times):
    return sorted((each, "Hold: Kick-off", "TENTATIVE", None) for each in times)


def booked(time):
    return [(time, "Kick-off", None, f"mailto:{ANN}")]


def invited(mail):
    [part] = [each for each in mail.walk() if each.get_param("method") == "REQUEST"][:1]
    [event] = icalendar.Calendar.from_ical(part.get_content()).events
    return mail["To"], when(event)


def model_calls(host):
    return sum(map(len, host.model.received.values()))


def test_an_outsider_picks_the_second_time(host):
    card = host.card()
    assert (host.on_server(), host.smtp.mails) == ([], [])

    host.model.script(supervisor=["Offered."])
    host.rig.decide(card, "approve")
    [mail] = host.smtp.mails
    assert mail["To"] == ANN
    assert "2. Tuesday 12 January 2027, 12:00–13:00 (Berlin)" in mail.get_content()
    assert host.on_server() == held("Mon 09:00", "Tue 12:00", "Wed 09:00")

    [booking] = host.answer("Noon on Tuesday is perfect!", picks(2))
    assert host.on_server() == held("Mon 09:00", "Tue 12:00", "Wed 09:00")
    assert booking.effect.warnings == ()
    assert host.rig.decide(booking, "approve").status == "done"
    assert host.on_server() == booked("Tue 12:00")
    assert [invited(each) for each in host.smtp.mails[1:]] == [(ANN, "Tue 12:00")]
    assert model_calls(host) == 4


def test_an_outsider_proposes_a_time_that_is_free(host):
    host.send()
    words = "None of those, sorry. Thursday the 14th at 9am New York time?"
    [booking] = host.answer(words, proposes("Thursday 14 January 9am", timezone="New York"))
    host.rig.decide(booking, "approve")
    assert host.on_server() == booked("Thu 15:00")
    assert [invited(each) for each in host.smtp.mails[1:]] == [(ANN, "Thu 15:00")]
    assert model_calls(host) == 4


def test_an_outsider_proposes_a_time_out_of_hours_and_then_picks_from_a_new_offer(host):
    host.send()
    [again] = host.answer("Could we do 14 January, 8pm?", proposes("14 January 8pm"))
    [warning] = again.effect.warnings
    assert warning.message == "Thursday 14 January 2027, 20:00 is outside your working hours."
    host.rig.decide(again, "approve")
    host.look(seconds=5)
    first, second = host.smtp.mails
    assert (second["To"], second["Subject"]) == (ANN, "Re: Kick-off")
    assert first["Message-ID"] in second["References"]
    assert host.on_server() == held("Thu 09:00", "Fri 12:00", "Mon 09:00")

    [booking] = host.answer("Friday then.", picks(2))
    host.rig.decide(booking, "approve")
    assert host.on_server() == booked("Fri 12:00")
    assert [invited(each) for each in host.smtp.mails[2:]] == [(ANN, "Fri 12:00")]
    assert model_calls(host) == 5


def test_an_answer_that_comes_while_countersign_is_dead_is_booked(installation, model, smtp):
    def titles():
        files = installation.home.glob("calendar/**/*.ics")
        return [icalendar.Calendar.from_ical(it.read_text()).events[0]["SUMMARY"] for it in files]

    installation.use_model(model)
    model.prompts["reader"] = READING
    offer = arrange(final=True, start="in 7 days", end="2 weeks")
    model.script(supervisor=[TO_CALENDAR, "Offered."], calendar=[offer], reader=[picks(2)])
    server = installation.start(**SHORT_LEASE)
    card = installation.proposal("Find a time with Ann")
    installation.decide(card, "approve")
    installation.until({"id": card["request_id"]}, "done")
    server.kill()
    server.wait()
    assert titles() == ["Hold: Kick-off"] * 3

    answer = letter("Re: Kick-off", "The second.", in_reply_to=smtp.mails[0]["Message-ID"])
    MaildirAccount(installation.home).put(answer)
    installation.start()
    [booking] = installation.until_pending("book_meeting")
    installation.decide(booking, "approve")
    installation.until_action(booking, "done")
    wait_for(lambda: len([*installation.home.glob("calendar/**/*.ics")]) == 1, "the release")
    assert (titles(), len(smtp.mails)) == (["Kick-off"], 2)
