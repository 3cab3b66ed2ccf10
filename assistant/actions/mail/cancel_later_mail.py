"""Calling off a mail that is approved and set for later."""

from collections.abc import Iterator
from datetime import datetime

from assistant.actions import load
from assistant.actions.cards import Fact, Preview
from assistant.actions.ending import Ending, EndingTerms
from assistant.dates import describe_time
from assistant.ledger.database import Transaction
from assistant.ledger.records import ASSISTANT, ActionStatus, Caution
from assistant.owner import Owner

_CALLED_OFF = "It was cancelled before its time."


class LaterMailTerms(EndingTerms):
    revision: int
    mail: str  # its headline
    text: str
    at: datetime


class CancelLaterMail(Ending[LaterMailTerms]):
    tool = "cancel_later_mail"
    icon = "mail"
    terms_type = LaterMailTerms
    known_as = "mail set later scheduled send"

    @classmethod
    def every(cls, tx: Transaction, now: datetime) -> Iterator[LaterMailTerms]:
        for mail in tx.actions.having(ActionStatus.APPROVED):
            if mail.send_at and mail.can_be_undone:
                yield LaterMailTerms(
                    id=mail.id,
                    made_by=mail.id,
                    revision=mail.revision,
                    mail=mail.effect.headline,
                    text=load(mail, now).card(now).preview.text,
                    at=mail.send_at.astimezone(now.tzinfo),
                )

    def thing(self) -> str:
        mail = self.terms.mail
        return f"the {mail[:1].lower()}{mail[1:]}, set for {describe_time(self.terms.at)}"

    def preview(self, now: datetime) -> Preview:
        facts = (
            Fact("What", self.terms.mail),
            Fact("Set for", describe_time(self.terms.at)),
            Fact("Then", "It is not sent. Until you approve this, it stays set for that time."),
        )
        return Preview("Cancel a mail that is set for later", facts, self.terms.text)

    def notices(self, owner: Owner, now: datetime) -> list[Caution]:
        late = Caution("past", "Its time has come, so it may have gone. See its card.")
        return [late] if self.terms.at <= now else []

    def hindrance(self, tx: Transaction) -> str:
        mail = tx.actions.find(self.terms.id)
        if mail and mail.journal.any_worked:
            return "The mail has gone meanwhile, and a sent mail cannot be recalled."
        if not mail or mail.begun or mail.status is ActionStatus.DONE:
            return "The mail may have gone meanwhile. See its card."
        if mail.status not in (ActionStatus.APPROVED, ActionStatus.RUNNING):
            return "The mail is no longer set for later. See its card."
        if (mail.revision, mail.send_at) != (self.terms.revision, self.terms.at):
            return "The mail has been changed since, so it is left as it is. Ask again."
        return ""

    def end(self, tx: Transaction) -> None:
        mail = tx.actions.stop(tx.actions.get(self.terms.id))
        tx.actions.move(mail, ActionStatus.WITHDRAWN, ASSISTANT, message=_CALLED_OFF)
