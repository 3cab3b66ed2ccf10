"""Sending a new mail."""

from typing import Annotated, Any

from pydantic import Field

from assistant.accounts import Accounts
from assistant.accounts.mail import MaybeSent, NotSent, Transport
from assistant.accounts.mail.compose import compose
from assistant.actions.fields import Line, People, Required, Text
from assistant.actions.kind import Attempt, Outcome, Outward, TryLater
from assistant.ledger.records import ActionStatus, Caution, Receipt

NOT_DELIVERED = Caution(
    "not_delivered",
    "No mail server is set up, so this mail is kept locally and not delivered. "
    "Set COUNTERSIGN_SMTP_URL to send mail.",
)


class SendEmail(Outward):
    """Propose a plain-text mail from the person. The result says what they decided."""

    tool = "send_email"
    noun = "Mail"
    waits_for_undo = True

    to: Annotated[People, Required, Field(title="To", description="Mail addresses.")]
    cc: People = Field([], title="Cc", description="Mail addresses.")
    subject: Annotated[Line, Required, Field(title="Subject")]
    body: Annotated[Text, Required, Field(title="Body", description="Complete, ready to send.")]

    def headline(self) -> str:
        return f"Mail “{self.subject}” to {', '.join(self.people())}"

    def people(self) -> list[str]:
        direct = {address.lower() for address in self.to}
        return [*self.to, *(address for address in self.cc if address.lower() not in direct)]

    def terms(self, accounts: Accounts) -> dict[str, Any]:
        return {"sender": accounts.owner.email, "deliver": accounts.transport is not None}

    def review(self, accounts: Accounts) -> list[Caution]:
        return [] if accounts.transport else [NOT_DELIVERED]

    def perform(self, attempt: Attempt) -> Outcome:
        transport = attempt.accounts.transport
        return self._send(attempt, transport) if transport else self._keep(attempt)

    def recover(self, attempt: Attempt) -> Outcome:
        if attempt.terms["deliver"]:
            return self._unknown("Countersign was interrupted while the server had the mail.")
        return self._keep(attempt)

    def _send(self, attempt: Attempt, transport: Transport) -> Outcome:
        content = self._compose(attempt)
        try:
            handover = transport.send(
                attempt.terms["sender"], self.people(), content, attempt.commit
            )
        except NotSent as error:
            if error.transient:
                raise TryLater(str(error)) from error
            return Outcome(ActionStatus.FAILED, Receipt(f"Not sent. {error}"))
        except MaybeSent as error:
            return self._unknown(str(error))

        status = ActionStatus.DONE
        summary = f"Sent “{self.subject}” to {', '.join(handover.accepted)}."
        steps = [f"The mail server accepted it: {handover.reply}"]
        if handover.refused:
            status = ActionStatus.PARTIAL
            summary += f" Not sent to {', '.join(handover.refused)}."
            steps += [f"It refused {name}: {words}" for name, words in handover.refused.items()]
        try:
            delivery = "partial" if handover.refused else "sent"
            attempt.accounts.mailbox.file_sent(attempt.key, content, delivery, attempt.now)
            steps.append("Filed a copy in Sent.")
        except OSError as error:
            status = ActionStatus.PARTIAL
            steps.append(f"Could not file a copy in Sent ({error}).")
        return Outcome(status, Receipt(summary, tuple(steps)), tuple(handover.accepted))

    def _keep(self, attempt: Attempt) -> Outcome:
        content = self._compose(attempt)
        attempt.commit()
        try:
            attempt.accounts.mailbox.file_sent(attempt.key, content, "local", attempt.now)
        except OSError as error:
            reason = f"The mailbox could not be written ({error}). Mend that and propose it again."
            return Outcome(ActionStatus.FAILED, Receipt(f"Not kept and not sent. {reason}"))
        receipt = Receipt(
            f"{self.headline()} was kept locally and not delivered: no mail server is set up.",
            ("Filed it in the local Sent folder.",),
        )
        return Outcome(ActionStatus.DONE, receipt, tuple(self.people()))

    def _unknown(self, reason: str) -> Outcome:
        summary = f"It is not known whether “{self.subject}” was sent. {reason}"
        step = "It is not sent again unless you say so. Ask a recipient whether it arrived."
        return Outcome(ActionStatus.UNKNOWN, Receipt(summary, (step,)))

    def _compose(self, attempt: Attempt) -> bytes:
        return compose(
            key=attempt.key,
            sender=attempt.terms["sender"],
            to=self.to,
            cc=self.cc,
            subject=self.subject,
            body=self.body,
            date=attempt.now,
        )
