"""Leaving a list in the way that its mail names: by one click (RFC 8058), or by mail (RFC 2369)."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from http.client import responses
from typing import Annotated, ClassVar
from urllib.parse import unquote

from pydantic import BaseModel, ConfigDict, Field
from pydantic.json_schema import SkipJsonSchema

from assistant.accounts import Accounts, private_mail
from assistant.accounts.mail import Message
from assistant.accounts.mail.compose import Letter, distinct
from assistant.accounts.mail.waiting import UNSUBSCRIBE_MARK
from assistant.accounts.one_click import NoAnswer, NotAsked, target_of
from assistant.actions import fields
from assistant.actions.cards import Fact, Preview
from assistant.actions.fields import Ids, LeftOut, Option, Required
from assistant.actions.kind import Kind
from assistant.actions.mail import identity, originals
from assistant.actions.mail.privacy import MayBePrivate
from assistant.actions.sending import NOT_DELIVERED, Sending, SendingTerms
from assistant.actions.steps import Attempt, Step
from assistant.errors import Invalid
from assistant.ledger.journal import Outcome, StepState
from assistant.ledger.records import Action, Caution

MAX_BODY = 1000
_COMMAND = "unsubscribe"  # for a link that gives no words of its own
_BY_HAND = "If its mail keeps coming, use the link in one of its mails."


class RequestMail(SendingTerms):
    to: str
    subject: str
    body: str

    def letter(self) -> Letter:
        """It has no signature, which a list's program would read as more commands."""
        return Letter(self.sender, [self.to], self.subject, self.body, sender_name=self.sender_name)


class Subscription(BaseModel):
    model_config = ConfigDict(frozen=True)

    message_id: str
    name: str  # who the mail says that it is from
    subject: str
    link: str = ""  # for one click
    mail: RequestMail | None = None  # without a link

    @property
    def step(self) -> str:
        """It is part of a mail's Message-ID, by which `waiting` knows that it awaits no reply."""
        return UNSUBSCRIBE_MARK + self.message_id


class UnsubscribeTerms(MayBePrivate):
    subscriptions: list[Subscription]


class Unsubscribe(Kind[UnsubscribeTerms]):
    """Unsubscribe from lists, given one mail of each."""

    tool = "unsubscribe"
    noun = "Unsubscribing"
    plural = "unsubscribing"
    icon = area = "mail"
    terms_type = UnsubscribeTerms
    does_without = ("contacts",)
    warns_of_strangers: ClassVar[bool] = False  # a list's address for leaving is always new

    message_ids: Annotated[Ids, Required]
    left_out: SkipJsonSchema[LeftOut] = Field([], title="Lists")

    def look(self, accounts: Accounts) -> tuple[UnsubscribeTerms, list[Caution]]:
        found: dict[object, Subscription] = {}  # by request, so that none is made twice
        warnings: list[Caution] = []
        hindrances = []
        unticked, private = self._unticked(), bool(self.seen and self.seen.private)
        for message_id in self.message_ids:
            if each := unticked.get(message_id):  # its mail may be gone, which must stop no other
                found.setdefault(each.link or each.mail, each)
                continue
            message = accounts.mailbox.read(message_id)
            private = private or private_mail.is_private(accounts, message)
            if not (each := _subscription(message, accounts)):
                hindrances.append(_hindrance(message))
            elif found.setdefault(each.link or each.mail, each) is each:
                ticked = each.message_id not in self.left_out
                warnings += _warnings(each, message, accounts) if ticked else []
        if hindrances:
            possible = ", ".join(each.message_id for each in found.values())
            again = f", and call again with only {possible}" if possible else ""
            raise Invalid({"message_ids": f"{' '.join(hindrances)} Tell the person{again}."})
        listed = {each.message_id for each in found.values()}
        if unknown := set(self.left_out) - listed:
            raise Invalid({"left_out": f"No list on this card has the id {min(unknown)[:60]!r}."})
        if listed <= set(self.left_out):
            raise Invalid({"left_out": "No list is ticked. Tick one, or reject the card."})
        terms = UnsubscribeTerms(subscriptions=[*found.values()], private=private)
        return terms, list(dict.fromkeys(warnings))

    def _unticked(self) -> dict[str, Subscription]:
        """By id, as the card has them, if there is one yet."""
        shown = self.seen.subscriptions if self.seen else ()
        return {each.message_id: each for each in shown if each.message_id in self.left_out}

    def _ticked(self) -> list[Subscription]:
        return [each for each in self.terms.subscriptions if each.message_id not in self.left_out]

    def acts_in(self, accounts: Accounts) -> list[str]:
        return [accounts.of_message(each.message_id).name for each in self._ticked()]

    def irreversible(self, action: Action) -> str:
        return "A request to unsubscribe cannot be recalled. Subscribe again with the sender."

    def headline(self) -> str:
        ticked = self._ticked()
        names = " and ".join(each.name for each in ticked)
        return f"Unsubscribe from {f'{len(ticked)} lists' if ticked[2:] else names}"

    def preview(self, now: datetime) -> Preview:
        ticked = self._ticked()
        title = f"Ask {f'{len(ticked)} lists' if ticked[1:] else 'this list'} to stop writing"
        facts: list[Fact] = []
        for number, each in enumerate(ticked, 1):
            facts += [Fact(f"List {number}" if ticked[1:] else "List", each.name), *_facts(each)]
        return Preview(title, tuple(facts))

    def options(self) -> dict[str, Sequence[Option]]:
        listed = self.terms.subscriptions
        return {"left_out": [Option(it.message_id, it.name) for it in listed]} if listed[1:] else {}

    def people(self) -> list[str]:
        return distinct([each.mail.to for each in self._ticked() if each.mail])

    def steps(self) -> list[Step]:
        return [_mailing(it, it.mail) if it.mail else _clicking(it) for it in self._ticked()]

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        left = [it.message_id for it in self._ticked() if not action.journal.has_worked(it.step)]
        return self.resolve({"message_ids": left}, now)


def _subscription(message: Message, accounts: Accounts) -> Subscription | None:
    """One click comes first, since it does not speak in the owner's name."""
    summary, ways = message.summary, message.unsubscribing
    subject = fields.printable_line(originals.subject(summary), 150)
    known = Subscription(message_id=summary.id, name=originals.author(summary), subject=subject)
    for link in ways.links if ways.one_click else ():
        with suppress(NotAsked):
            target_of(link)
            return known.model_copy(update={"link": link})
    for link in ways.links:
        with suppress(ValueError):
            return known.model_copy(update={"mail": _request_mail(link, message, accounts)})
    return None


def _request_mail(link: str, message: Message, accounts: Accounts) -> RequestMail:
    """Of all that a mailto: link can set (RFC 6068), one address, the subject and the body."""
    scheme, _, rest = link.partition(":")
    addresses, _, query = rest.partition("?")
    pairs = (pair.partition("=") for pair in reversed(query.split("&")))
    given = {name.lower(): unquote(value) for name, _, value in pairs}  # a + is no space here
    to = fields.check_address(unquote(addresses).partition(",")[0])
    body = fields.check_text(given.get("body", "")).strip()
    if scheme.lower() != "mailto" or len(body) > MAX_BODY or accounts.owner.has_address(to):
        raise ValueError("This is no request to a list.")
    # A list may forge the owner as its author, which must not choose the sender.
    received = replace(message, summary=replace(message.summary, sender=None))
    account = accounts.of_message(message.summary.id)
    sender = identity.usual_sender(account.owner, received)
    return RequestMail(
        **SendingTerms.of(accounts, account.name) | {"sender": sender},
        to=to,
        subject=fields.printable_line(given.get("subject", ""), fields.MAX_LINE) or _COMMAND,
        body="\n".join(fields.printable_line(it, MAX_BODY) for it in body.split("\n")) or _COMMAND,
    )


def _hindrance(message: Message) -> str:
    """A refusal is not marked as untrusted, so it quotes only an address and a link."""
    sender, ways = message.summary.sender, message.unsubscribing
    mail = f"The mail from {fields.printable_line(sender.address, 100) if sender else 'nobody'}"
    pages = [link for link in ways.links if link.lower().startswith("http")]
    if pages and not ways.one_click:
        page = fields.printable_line(pages[0], 1000)
        return f"{mail} offers only a page to open by hand: <{page}>."
    if ways.links:
        return f"{mail} names neither a public HTTPS address nor a mail address that can be used."
    return f"{mail} names no way to unsubscribe, though its text may have a link."


def _warnings(
    subscription: Subscription, message: Message, accounts: Accounts
) -> Iterator[Caution]:
    name, mail, summary = subscription.name, subscription.mail, message.summary
    if summary.folder.role == "junk":
        told = f"The mail from {name} is junk. Answering tells its sender that you read it."
        yield Caution("junk", told)
    if not mail and not message.unsubscribing.signed:
        told = f"No signature (DKIM) covers the link of {name}, so anyone may have put it there."
        yield Caution("unsigned", told)
    if mail and not mail.deliver:
        yield NOT_DELIVERED
    if mail and not accounts.directory.not_in_book([mail.to]):
        told = f"{name} would have you write to {mail.to}, who is in your contacts. Read the mail."
        yield Caution("to_contact", told, mail.to)
    written_to = [*(each.address for each in (*summary.to, *summary.cc)), *message.delivered_to]
    if mail and mail.sender.lower() not in map(str.lower, written_to):
        told = f"The mail from {name} does not name {mail.sender}, so the list may not know it."
        yield Caution("other_address", told)


def _facts(subscription: Subscription) -> Iterator[Fact]:
    yield Fact("Its mail", subscription.subject, message_id=subscription.message_id)
    if mail := subscription.mail:
        yield Fact("Mail to", mail.to)
        yield Fact(
            "From", f"{mail.sender_name} <{mail.sender}>" if mail.sender_name else mail.sender
        )
        yield Fact("Subject", mail.subject)
        yield Fact("Body", mail.body)
    else:
        # The host stays whole. What follows it is mostly a token of several hundred characters.
        shown = len(target_of(subscription.link).host) + 70
        yield Fact("Request to", fields.printable_line(subscription.link, shown))


def _mailing(subscription: Subscription, mail: RequestMail) -> Step:
    what = f"the request to unsubscribe from {subscription.name}"
    return Sending(mail, what, lambda *_: mail.letter(), subscription.step).step()


def _clicking(subscription: Subscription) -> Step:
    request = f"the request to unsubscribe from {subscription.name}"

    def perform(attempt: Attempt) -> Outcome:
        try:
            status = attempt.accounts.one_click.post(subscription.link, attempt.start)
        except NotAsked as error:
            return Outcome(StepState.FAILED, f"Did not send {request}. {error}")
        except NoAnswer as error:
            return step.in_doubt(str(error))
        host, answer = target_of(subscription.link).host, f"{status} {responses.get(status, '')}"
        said = f"It answered {answer.strip()}."
        if status < 300:
            return Outcome(StepState.DONE, f"{host} accepted {request}.", (said,))
        if 400 <= status < 500:
            return Outcome(StepState.FAILED, f"{host} refused {request}. {said}", (_BY_HAND,))
        # A server may do the work, and then fail or redirect to a page that says so.
        redirect = " A redirect is not followed." if status < 400 else ""
        return step.in_doubt(f"{host} answered {answer.strip()}.{redirect}")

    step = Step(
        subscription.step,
        perform,
        repeatable=False,
        doubt=f"It is not known whether {request} was accepted.",
        advice=(f"It is not sent again unless you say so. {_BY_HAND}",),
    )
    return step
