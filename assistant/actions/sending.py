"""The steps that get a letter out: to the mail server, and then into the Sent folder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from assistant.accounts import Accounts
from assistant.accounts.mail import MaybeSent, NotSent
from assistant.accounts.mail.compose import Letter, compose, with_bcc
from assistant.actions.kind import Terms
from assistant.actions.steps import Attempt, Step, TryLater
from assistant.errors import Refusal
from assistant.ledger.records import ActionStatus, Caution, Outcome

NOT_DELIVERED = Caution(
    "not_delivered",
    "No mail server is set up, so this mail is kept locally and not delivered. "
    "Run `countersign setup`, or set COUNTERSIGN_SMTP_URL, to send mail.",
)


class SendingTerms(Terms):
    sender: str
    deliver: bool  # without a mail server, a letter is only kept

    @staticmethod
    def of(accounts: Accounts) -> dict[str, Any]:
        return {"sender": accounts.owner.email, "deliver": accounts.transport is not None}

    @property
    def warnings(self) -> list[Caution]:
        return [] if self.deliver else [NOT_DELIVERED]


@dataclass(frozen=True)
class Sending:
    attempt: Attempt
    terms: SendingTerms
    what: str  # for the receipt, as in "Sent … to bob@example.com"
    letter: Callable[[], Letter]  # it may read the accounts, and fail as a step may
    name: str = "mail"  # keeps the letters of one action apart
    _composed: dict[str, tuple[Letter, bytes]] = field(default_factory=dict, init=False)

    def steps(self) -> Iterator[Step]:
        if not self.terms.deliver:
            yield Step(self.name, self._keep)
            return
        interrupted = "Countersign was interrupted while the server had the mail."
        yield Step(self.name, self._send, recover=lambda: self._unknown(interrupted))
        if self.attempt.outcomes[self.name].worked:
            yield Step(f"{self.name} copy", self._file_copy, minor=True)

    @property
    def _key(self) -> str:
        return self.attempt.key if self.name == "mail" else f"{self.attempt.key}-{self.name}"

    def _compose(self, date: datetime) -> tuple[Letter, bytes]:
        """Once for the server and the copy, unless they fall into different tries."""
        if (dated := date.isoformat()) not in self._composed:
            letter = self.letter()
            self._composed[dated] = letter, compose(letter, self._key, date)
        return self._composed[dated]

    def _send(self) -> Outcome:
        attempt = self.attempt
        letter, content = self._compose(attempt.now)
        if attempt.accounts.transport is None:
            return self._not_sent("The mail server has been removed from the settings.")
        try:
            handover = attempt.accounts.transport.send(
                letter.sender, letter.recipients, content, attempt.commit
            )
        except NotSent as error:
            if error.transient:
                raise TryLater(str(error)) from error
            return self._not_sent(str(error))
        except MaybeSent as error:
            return self._unknown(str(error))

        summary = f"Sent {self.what} to {', '.join(handover.accepted)}."
        details = [f"The mail server accepted it: {handover.reply}"]
        if handover.refused:
            summary += f" Not sent to {', '.join(handover.refused)}."
            details += [f"It refused {name}: {words}" for name, words in handover.refused.items()]
        status = ActionStatus.PARTIAL if handover.refused else ActionStatus.DONE
        return Outcome(
            status, summary, tuple(details), tuple(handover.accepted), attempt.now.isoformat()
        )

    def _file_copy(self) -> Outcome:
        """It is not tried again: the mail has gone, and its receipt should not wait."""
        sent = self.attempt.outcomes[self.name]
        delivery = "sent" if sent.status is ActionStatus.DONE else "partial"
        try:
            self._file(delivery, datetime.fromisoformat(sent.dated))
        except Refusal as error:
            return Outcome(ActionStatus.FAILED, "", (f"Could not file a copy in Sent. {error}",))
        return Outcome(ActionStatus.DONE, "", ("Filed a copy in Sent.",))

    def _keep(self) -> Outcome:
        letter, _ = self._compose(self.attempt.now)
        self.attempt.commit()
        self._file("local", self.attempt.now)
        summary = (
            f"No mail server is set up, so {self.what} to {', '.join(letter.recipients)} was kept "
            "locally and not delivered."
        )
        details = ("Filed it in the Sent folder.",)
        return Outcome(ActionStatus.DONE, summary, details, tuple(letter.recipients))

    def _file(self, delivery: str, date: datetime) -> None:
        letter, content = self._compose(date)
        copy = with_bcc(content, letter)
        self.attempt.accounts.mailbox.file_sent(self._key, copy, delivery, self.attempt.now)

    def _not_sent(self, reason: str) -> Outcome:
        return Outcome(ActionStatus.FAILED, f"Did not send {self.what}. {reason}")

    def _unknown(self, reason: str) -> Outcome:
        summary = f"It is not known whether {self.what} was sent. {reason}"
        detail = "It is not sent again unless you say so. Ask a recipient whether it arrived."
        return Outcome(ActionStatus.UNKNOWN, summary, (detail,))
