"""Who is mailed about an edit, and whether the calendar server does it or Countersign."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from icalendar import Event

from assistant.accounts import Accounts
from assistant.accounts.calendars.editing.itip import Message
from assistant.accounts.calendars.editing.parties import address_of, agent_of
from assistant.accounts.mail.compose import Letter, distinct
from assistant.actions.calendar.letters import letter
from assistant.actions.calendar.terms import SchedulingTerms
from assistant.actions.cards import Fact
from assistant.actions.fields import check_address, printable_line
from assistant.actions.sending import Sending
from assistant.actions.steps import Step
from assistant.ledger.records import Action, Caution

_NOUNS = {"REQUEST": "invitation", "CANCEL": "cancellation", "REPLY": "answer"}


@dataclass(frozen=True)
class Delivery:
    message: Message
    ours: list[str]
    servers: list[str]
    nobodys: list[str]

    @property
    def noun(self) -> str:
        return _NOUNS[self.message.method]


@dataclass(frozen=True)
class Post:
    terms: SchedulingTerms
    deliveries: Sequence[Delivery]

    @staticmethod
    def of(messages: Sequence[Message], terms: SchedulingTerms) -> "Post":
        return Post(terms, [_sorted(message, terms) for message in messages])

    @property
    def people(self) -> list[str]:
        return distinct([to for each in self.deliveries for to in (*each.ours, *each.servers)])

    @property
    def shared(self) -> list[Event]:
        """The entries whose whole text is mailed to someone."""
        sent = [each.message for each in self.deliveries if each.ours or each.servers]
        entries = (entry for each in sent if each.method == "REQUEST" for entry in each.entries)
        return list({id(entry): entry for entry in entries}.values())

    @property
    def left_to_server(self) -> list[str]:
        return [address for each in self.deliveries for address in each.servers]

    @property
    def warnings(self) -> list[Caution]:
        warnings = self.terms.warnings if any(each.ours for each in self.deliveries) else []
        if nobodys := ", ".join(name for each in self.deliveries for name in each.nobodys):
            reason = "the calendar gives no usable address, or says not to mail them"
            message = f"Not mailed, because {reason}: {nobodys}. Tell them yourself."
            warnings = [*warnings, Caution("not_mailed", message)]
        return warnings

    def facts(self) -> Iterator[Fact]:
        terms = self.terms
        we = "mailed by Countersign" if terms.deliver else "kept in Sent and not delivered,"
        for each in self.deliveries:
            label = f"{each.noun.capitalize()} to"
            if each.ours:
                yield Fact(
                    label, f"{', '.join(each.ours)} ({we} from {terms.sender})", style="echo"
                )
            if each.servers:
                server = "mailed by your calendar server, from an address that it chooses"
                yield Fact(label, f"{', '.join(each.servers)} ({server})", style="echo")

    def steps(
        self, heading: str, after: str, written: "Callable[[Action], tuple[Post, datetime]]"
    ) -> Iterator[Step]:
        """`written` gives this post as the calendar's write has made it, and the time of that."""

        def made(place: int, accounts: Accounts, action: Action) -> Letter:
            post, stamp = written(action)
            each = post.deliveries[place]
            lead = "Cancelled" if each.message.method == "CANCEL" else heading
            return letter(each.message, lead, self.terms.sender, each.ours, stamp)

        for place, each in enumerate(self.deliveries):
            if each.ours:
                what, name = f"the {each.noun}", f"{each.noun}-{place + 1}"
                yield Sending(self.terms, what, partial(made, place), name).step(after)


def _sorted(message: Message, terms: SchedulingTerms) -> Delivery:
    delivery = Delivery(message, [], [], [])
    # A server passes over an event that has no organizer.
    by_server = terms.by_server and message.series.organizer is not None
    for party in message.to:
        address, agent = mailable(address_of(party)), agent_of(party)
        if address is None or agent not in ("SERVER", "CLIENT"):
            delivery.nobodys.append(printable_line(address_of(party), 100))
        elif by_server and agent == "SERVER":
            delivery.servers.append(address)
        else:
            delivery.ours.append(address)
    return delivery


def mailable(address: str) -> str | None:
    """Anyone can put an event in the calendar, so its addresses are checked like typed ones."""
    try:
        return check_address(address)
    except ValueError:
        return None
