"""An owner who decides whatever a model proposes, and checks the world after every step."""

from assistant.actions import load
from assistant.actions.calendar.calendar_kind import CalendarKind
from assistant.actions.calendar.create_calendar_event import CreateCalendarEvent
from assistant.actions.mail.letters import Mailing
from assistant.ledger.records import Role
from assistant.service.requests.submit import submit
from tests.support.rig import OWNER

OWN_TABLES = ("preferences", "routines", "follow_ups")


class WatchfulOwner:
    def __init__(self, rig, smtp):
        self._rig, self._smtp = rig, smtp

    def see_through(self, text, decision):
        """Give every card this decision. A question is left waiting."""
        request = submit(self._rig.service, text, OWNER)
        while True:
            self._let_the_agents_work()
            request = self._rig.request(request)
            cards = [each for each in request.actions if each.status == "pending"]
            if not (card := next((each for each in cards if each.role != Role.QUESTION), None)):
                return request
            self._decide(card, decision)

    def _world(self):
        return len(self._smtp.envelopes), self._rig.events(), [*map(self._rig.rows, OWN_TABLES)]

    def _let_the_agents_work(self):
        before = self._world()
        self._rig.work()
        assert self._world() == before, "Something happened without a decision, or again."

    def _decide(self, card, decision):
        mails, events, _ = before = self._world()
        self._rig.record(card, decision)
        while self._rig.carry_out():
            pass
        status = self._rig.action(card).status
        # An approval comes back when, say, the event now clashes with one approved just before.
        if decision == "reject" or status == "pending":
            assert self._world() == before, "Something happened that was not approved."
        else:
            assert status == "done"
            self._compare(card, mails, events)

    def _compare(self, card, mails_before, events_before):
        now = self._rig.service.now()
        kind = load(card, now)
        reached = [to for each in self._smtp.envelopes[mails_before:] for to in each.rcpt_tos]
        named = kind.people() if isinstance(kind, Mailing | CalendarKind) else []
        assert sorted(reached) == sorted(named)
        if isinstance(kind, Mailing):
            [mail], shown = self._smtp.mails[mails_before:], kind.preview(now)
            assert mail["Subject"] == shown.title
            on_the_card = f"{shown.text.rstrip()}\n\n{shown.quoted}"
            assert mail.get_content().strip() == on_the_card.strip()
        if isinstance(kind, CreateCalendarEvent):
            self._compare_event(kind, events_before)
        elif not isinstance(kind, CalendarKind):
            assert self._rig.events() == events_before

    def _compare_event(self, kind, events_before):
        added = [each for each in self._rig.events() if each not in events_before]
        if kind.start_time.year != self._rig.clock().year:
            return  # the rig lists no other year
        first, *repeats = added
        assert kind.repeat or not repeats
        start, end = first.start, first.end
        booked = (start.date(), end.date()) if first.all_day else (start, end)
        assert (first.title, *booked) == (kind.title, kind.start_time, kind.end_time)
