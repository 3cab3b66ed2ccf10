"""Starting a follow-up. It sends nothing: its nudge is an action of its own."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, timedelta
from typing import Annotated

from pydantic import (
    BeforeValidator,
    Field,
    PlainSerializer,
    PlainValidator,
    ValidationInfo,
    WithJsonSchema,
)

from assistant import dates
from assistant.accounts import Accounts
from assistant.accounts.mail import Summary
from assistant.accounts.mail.compose import distinct
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import (
    Context,
    Control,
    Id,
    Limit,
    People,
    Required,
    Text,
    check_address,
)
from assistant.actions.kind import Kind, Terms
from assistant.actions.mail import originals
from assistant.actions.steps import Attempt, Step
from assistant.dates import describe_time
from assistant.errors import Invalid, Refusal
from assistant.features.follow_ups import store, trail
from assistant.features.follow_ups.cancel_follow_up import CancelFollowUp, WatchTerms
from assistant.ledger.database import Transaction
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution, Request
from assistant.owner import Owner, WorkingHours
from assistant.service.awaiting import answers

FURTHEST = timedelta(days=366)

_PLAINER = (
    (r"^(?:by|until|till) |(?:之|以)?前$", ""),
    (r"^within ", "in "),
    (r"^(?:the )?end of (?:the )?day$", "today"),
    (r"^(?:the )?end of (?:the )?(week|month|year)$", r"this \1"),
    (r"^(?:the )?end of (?:(?:the )?day )?", ""),
)

MAX_AWAITED = 10  # each of them is searched for at every look

_BLIND = Caution(
    "no_mailbox",
    "No mailbox was connected when this was proposed. Without one no mail can be seen, so the "
    "nudge is proposed even if the answer has come. Connect one under Mailbox in Settings.",
)


def _resolve(value: object, info: ValidationInfo) -> datetime:
    if not isinstance(value, str):
        raise ValueError("Give the deadline as text: ISO 8601 or a phrase.")
    context, field = Context.of(info), str(info.field_name)
    if context.accounts is None:
        return dates.resolve_time(value, context.anchor)
    phrase = " ".join(value.split())
    for pattern, plain in _PLAINER:
        phrase = re.sub(pattern, plain, phrase, flags=re.IGNORECASE)
    anchor, hours = context.anchor_for(phrase, field), context.accounts.owner.hours
    deadline, end = dates.resolve_period(phrase, anchor, hours)
    if deadline != end:
        day = _last_working_day(deadline.date(), end.date(), hours)
        deadline = dates.resolve_time(f"{day}T{hours.end:%H:%M}", anchor)
    if deadline != context.on_card(field):
        _check_ahead(deadline, context.anchor)
    return deadline


def _last_working_day(first: date, end: date, hours: WorkingHours) -> date:
    days = [first + timedelta(days=count) for count in range((end - first).days)]
    return max([day for day in days if day.weekday() in hours.weekdays] or days)


def _check_ahead(deadline: datetime, now: datetime) -> None:
    ahead = timedelta(seconds=deadline.timestamp() - now.timestamp())
    if ahead <= timedelta():
        raise ValueError(f"{dates.describe_time(deadline)} has passed. Give a later deadline.")
    if ahead > FURTHEST:
        raise ValueError(
            f"{dates.describe_time(deadline)} is more than a year away. Give an earlier deadline."
        )


# It may name a day and no time.
Deadline = Annotated[
    datetime,
    PlainValidator(_resolve),
    PlainSerializer(datetime.isoformat),
    WithJsonSchema({"type": "string"}),
    Control.TIME,
]


class FollowUpTerms(Terms):
    awaiting: list[str]
    subject: str = ""
    sent: str = ""
    earlier: tuple[str, ...] = ()  # the ids of answers that have come already, and do not count


class FollowUp(Kind[FollowUpTerms]):
    """Watch for an answer to the person's mail, and draft a nudge if none comes in time."""

    tool = "follow_up"
    noun = "Follow-up"
    icon = "history"
    terms_type = FollowUpTerms
    check_codes = (_BLIND.code,)

    message_id: Annotated[Id | None, BeforeValidator(lambda id: id or None), Control.NONE] = Field(
        None, description="From search_email. Omit for a mail that this request sends."
    )
    awaiting: Annotated[People, Limit(MAX_AWAITED)] = Field(
        [], title="Waiting for", description="Whose answer. Needed without message_id."
    )
    deadline: Deadline = Field(title="Deadline", description="A day is enough.")
    body: Annotated[Text, Required, Field(title="Nudge", description="The nudge, ready to send.")]

    def look(self, accounts: Accounts) -> tuple[FollowUpTerms, list[Caution]]:
        owner = accounts.owner
        if not self.message_id:
            return FollowUpTerms(awaiting=_checked(self.awaiting, owner)), []
        mail = accounts.mailbox.read(self.message_id)
        summary = mail.summary
        awaiting = _checked(self._recipients(summary, owner), owner)
        arrivals = answers.since(accounts, mail, awaiting)
        earlier = [each.summary for each in arrivals if each.meaning is answers.Meaning.ANSWER]
        terms = FollowUpTerms(
            awaiting=awaiting,
            subject=originals.subject(summary),
            sent=originals.sent_at(summary, owner.zone),
            earlier=tuple(sorted(each.id for each in earlier)),
        )
        warnings = [_answered(each, owner) for each in earlier[-1:]]
        if summary.delivery == "local":
            warnings.append(Caution("not_delivered", "That mail was kept locally, not delivered."))
        return terms, warnings

    def check(self, tx: Transaction, request: Request, accounts: Accounts) -> Iterator[Caution]:
        if not accounts.sees_mail:
            yield _BLIND

    def headline(self) -> str:
        about = f" on “{self.terms.subject}”" if self.message_id else ""
        return f"Follow-up{about} if {self._who} has not answered by {describe_time(self.deadline)}"

    def preview(self, now: datetime) -> Preview:
        terms = self.terms
        own = "The one that this request sends. If you correct its address, this follows it."
        mail = f"Yours of {terms.sent}" if self.message_id else own
        facts = (
            Fact("Mail", mail, message_id=self.message_id or ""),
            Fact("Waiting for", self._who),
            Fact("Until", describe_time(self.deadline)),
            Fact("If none comes", "The nudge below is put in the queue for you to decide."),
        )
        return Preview(terms.subject or "Wait for an answer", facts, self.body)

    def as_typed(self) -> dict[str, str]:
        return {"awaiting": ", ".join(self.terms.awaiting)}

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        late = self.deadline.timestamp() <= now.timestamp()
        return [Caution("past", "The deadline has passed. Edit it to wait longer.")] * late

    def steps(self) -> list[Step]:
        return [Step("watch", self._start, repeatable=True)]

    def irreversible(self, action: Action) -> str:
        return ""

    def reverse(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        watch = WatchTerms(
            id=action.key,
            made_by=action.id,
            subject=self.terms.subject,
            awaiting=tuple(self.terms.awaiting),
            deadline=self.deadline,
        )
        return CancelFollowUp.of(watch, now)

    @property
    def _who(self) -> str:
        return " or ".join(self.terms.awaiting)

    def _recipients(self, mail: Summary, owner: Owner) -> list[str]:
        own = mail.sender and owner.has_address(mail.sender.address)
        if not own or mail.folder.role == "drafts":
            raise Invalid({"message_id": "The person did not send this mail. Look in Sent."})
        reached = {person.address.lower() for person in (*mail.to, *mail.cc)}
        if others := [each for each in self.awaiting if each.lower() not in reached]:
            raise Invalid({"awaiting": f"The mail did not go to {others[0]}. Name a recipient."})
        addressed = []
        for person in mail.to:
            with suppress(ValueError):
                addressed.append(check_address(person.address))
        return self.awaiting or distinct(addressed)

    def _start(self, attempt: Attempt) -> Outcome:
        terms, action = self.terms, attempt.action
        link = attempt.accounts.mailbox.read(self.message_id).message_id if self.message_id else ""
        with attempt.write() as tx:
            subject, awaiting = terms.subject, terms.awaiting
            named = trail.partly_refused(tx, link)
            if follows := named or not self.message_id:
                subject, awaiting = self._followed(tx, action, named)
            watch = store.Watch(
                id=action.key,
                action_id=action.id,
                message_id=None if follows else self.message_id,
                mail_action_id=named.id if named else None,
                subject=subject,
                awaiting=awaiting,
                deadline=self.deadline,
                nudge=self.body,
                seen=terms.earlier,
                due_at=tx.now,
            )
            store.add(tx, watch)
        # A receipt is stored, so it holds only what stays true when the follow-up moves on.
        summary = f"Set up a follow-up on “{subject}”."
        if not attempt.accounts.sees_mail:
            summary += " No mailbox was connected then, so no mail could be seen."
        return Outcome(StepState.DONE, summary, ("The page Follow-ups shows how it stands.",))

    def _followed(
        self, tx: Transaction, action: Action, named: Action | None
    ) -> tuple[str, list[str]]:
        """The mail's subject, and who is awaited after the corrections so far."""
        if not (found := trail.follow(tx, action, named)).awaiting:
            names = " and ".join(self.terms.awaiting)
            if named:
                raise Refusal(f"The server refused that mail for {names}. Send it to them first.")
            raise Refusal(f"This request sends no mail to {names}. Name a mail in Sent instead.")
        mail = [*found.gone, *found.coming][0]
        if mail.action.later and mail.action.due_at and mail.action.due_at >= self.deadline:
            raise Refusal("The mail is set to go after the deadline. Give a later deadline.")
        return mail.letter.subject, list(found.awaiting)


def _checked(people: list[str], owner: Owner) -> list[str]:
    others = [each for each in people if not owner.has_address(each)]
    if not 1 <= len(others) <= MAX_AWAITED:
        fault = f"It would wait for {len(others) or 'no'} people."
        raise Invalid({"awaiting": f"{fault} Name 1 to {MAX_AWAITED} of the mail's recipients."})
    return others


def _answered(answer: Summary, owner: Owner) -> Caution:
    who, when = originals.author(answer), originals.sent_at(answer, owner.zone)
    return Caution("answered", f"{who} has answered already, on {when}. Only a new answer counts.")
