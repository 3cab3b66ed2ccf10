"""Who is mailed an invitation, a cancellation or an answer, and who mails it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial

from assistant.accounts import Accounts
from assistant.accounts.calendars import repeat_rules
from assistant.accounts.calendars.drafts import Draft, Message
from assistant.accounts.mail.compose import Itip, Letter, distinct
from assistant.actions.calendar.cards import describe_when, title_of
from assistant.actions.cards import Fact
from assistant.actions.fields import MAX_LINE, check_address, printable, printable_line
from assistant.actions.sending import Sending, SendingTerms
from assistant.actions.steps import Step
from assistant.ledger.records import Action, Caution

_NOUNS = {"REQUEST": "invitation", "CANCEL": "cancellation", "REPLY": "answer"}


@dataclass(frozen=True)
class Delivery:
    message: Message
    by_us: list[str]
    by_server: list[str]
    by_nobody: list[str]

    @staticmethod
    def of(message: Message) -> "Delivery":
        delivery = Delivery(message, [], [], [])
        for written, mailer in message.to:
            if (address := mailable(written)) is None or mailer == "nobody":
                delivery.by_nobody.append(printable_line(written, 100))
            else:
                (delivery.by_server if mailer == "server" else delivery.by_us).append(address)
        return delivery

    @property
    def noun(self) -> str:
        return _NOUNS[self.message.method]


@dataclass(frozen=True)
class Invitations:
    """All the messages that one change calls for."""

    draft: Draft
    terms: SendingTerms
    deliveries: Sequence[Delivery]

    @staticmethod
    def of(draft: Draft, terms: SendingTerms) -> "Invitations":
        return Invitations(draft, terms, [Delivery.of(message) for message in draft.messages])

    @property
    def people(self) -> list[str]:
        return distinct([to for each in self.deliveries for to in (*each.by_us, *each.by_server)])

    @property
    def in_full(self) -> list[Message]:
        """The messages that give someone the event's whole text."""
        mailed = (each.message for each in self.deliveries if each.by_us or each.by_server)
        return [message for message in mailed if message.method == "REQUEST"]

    @property
    def left_to_server(self) -> list[str]:
        return [address for each in self.deliveries for address in each.by_server]

    @property
    def warnings(self) -> list[Caution]:
        warnings = self.terms.warnings if any(each.by_us for each in self.deliveries) else []
        if left_out := ", ".join(name for each in self.deliveries for name in each.by_nobody):
            reason = "the calendar gives no usable address, or says not to mail them"
            message = f"Not mailed, because {reason}: {left_out}. Tell them yourself."
            warnings = [*warnings, Caution("not_mailed", message)]
        return warnings

    def facts(self) -> Iterator[Fact]:
        terms = self.terms
        we = "mailed by Countersign" if terms.deliver else "kept in Sent and not delivered,"
        for each in self.deliveries:
            label = f"{each.noun.capitalize()} to"
            if each.by_us:
                yield Fact(
                    label, f"{', '.join(each.by_us)} ({we} from {terms.sender})", style="echo"
                )
            if each.by_server:
                server = "mailed by your calendar server, from an address that it chooses"
                yield Fact(label, f"{', '.join(each.by_server)} ({server})", style="echo")

    def steps(self, heading: str, after: str) -> Iterator[Step]:
        """`after` is the step that changes the calendar."""
        for place, each in enumerate(self.deliveries):
            if each.by_us:
                letter = partial(self._letter, place, heading, after)
                name = f"{each.noun}-{place + 1}"
                yield Sending(self.terms, f"the {each.noun}", letter, name).step(after)

    def _letter(self, place: int, heading: str, write: str, _: Accounts, action: Action) -> Letter:
        """It reads well without a calendar program too."""
        delivery, zone = self.deliveries[place], self.draft.change.author.zone
        message, details = delivery.message, delivery.message.details
        subject = f"{'Cancelled' if message.method == 'CANCEL' else heading}: {title_of(details)}"
        when = describe_when(details.start, details.end)
        lines = {
            "When": f"{when} ({zone.key})" if isinstance(details.start, datetime) else when,
            "Repeats": details.rule and repeat_rules.describe(details.rule, zone),
            "Applies to": "This occurrence only" if message.one_occurrence else "",
            "Where": printable_line(details.location, MAX_LINE),
        }
        paragraphs = [
            subject,
            "\n".join(f"{label}: {text}" for label, text in lines.items() if text),
            printable(details.description) if message.method == "REQUEST" else "",
        ]
        body = "\n\n".join(filter(None, paragraphs))
        # A letter that is sent again is no newer for that, so its DTSTAMP is the time of the write.
        written = datetime.fromisoformat(action.journal[write].dated)
        itip = Itip(message.method, self.draft.itip(place, action.key, written))
        return Letter(self.terms.sender, delivery.by_us, subject, body, itip=itip)


def mailable(address: str) -> str | None:
    """Anyone can put an event in the calendar, so its addresses are checked like typed ones."""
    try:
        return check_address(address)
    except ValueError:
        return None
