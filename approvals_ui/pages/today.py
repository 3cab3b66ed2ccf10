"""Today: the day, what to answer, and who waits. Code makes it, and no model is asked."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from flask import render_template

from approvals_ui.pages import colours, entries, week
from approvals_ui.pages.entries import Entry
from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.accounts.calendars import Event
from assistant.accounts.mail import Summary
from assistant.accounts.mail.waiting import Wait
from assistant.accounts.patience import Reading
from assistant.features.follow_ups import service as follow_ups
from assistant.ledger.offers import Offer
from assistant.service.reading import agenda, proposals, recent_mail, today

PATIENCE_SECONDS = 10
MOST_ROWS = 6  # of each list of mail, which leads on to the whole of it

blueprint = private_blueprint("today")
blueprint.context_processor(entries.for_templates)


@blueprint.get("/today")
def show() -> str:
    now, owner = service().now(), service().accounts.owner
    with service().accounts.calendar.one_look(fresh=False):
        calendar = Reading("calendar", partial(today.outlook, service()), PATIENCE_SECONDS)
        in_mail = entries.in_mail(PATIENCE_SECONDS)
    mailbox = Reading("mailbox", partial(recent_mail.recent, service()), PATIENCE_SECONDS)
    cards = proposals.every(service())
    watched = [each for each in follow_ups.every(service()) if not each.watch.status.ended]
    offered = today.open_offers(service())
    (outlook, calendar_error), (mail, mail_error) = calendar.outcome(), mailbox.outcome()

    mailed, day = in_mail(), agenda.midnights(service(), now.date(), now.date() + timedelta(days=1))
    shown = entries.entries(outlook.events if outlook else (), cards, mailed, day)
    # A mail about an event is later news than the calendar has, so it is what to answer.
    unanswered = [it for it in (outlook.unanswered if outlook else ()) if not mailed.about(it)]
    whole, timed = entries.on_day(shown, now.date())
    # A mail that has a row as a follow-up, an invitation or an offer gets no second one.
    listed = {it.watch.message_id for it in watched} | {it.mail.id for it in mailed.items}
    waits = [
        wait
        for wait in (mail.waits if mail else ())
        if wait.mail.id not in listed and not any(_is_of(wait, offer) for offer in offered)
    ]

    def latest_mail(event: Event) -> list[Summary]:
        return recent_mail.latest(mail.by_person if mail else {}, agenda.others(event, owner))

    return render_template(
        "today.html",
        outlook=outlook,
        calendar_error=calendar_error,
        colours=colours.of_calendars(outlook.calendars if outlook else ()),
        whole=whole,
        timed=timed,
        upcoming=_upcoming(timed, now),
        clocks=week.clock_change(now.date(), owner.zone),
        mailed=mailed,
        unanswered=unanswered,
        mail=mail,
        mail_error=mail_error,
        sees_mail=service().accounts.sees_mail,
        latest_mail=latest_mail,
        needing=[wait for wait in waits if not wait.own],
        awaited=[wait for wait in waits if wait.own],
        watched=watched,
        offers=offered,
        most=MOST_ROWS,
    )


def _is_of(wait: Wait, offer: Offer) -> bool:
    return wait.own and any(offer.mail_key in link for link in wait.mail.links)


def _upcoming(timed: Sequence[Entry], now: datetime) -> Entry | None:
    """The meeting that is on, or else the next, which the page shows opened."""
    firm = [each for each in timed if each.sort == "event" and each.event.busy]
    return next((it for it in firm if it.event.end.timestamp() > now.timestamp()), None)
