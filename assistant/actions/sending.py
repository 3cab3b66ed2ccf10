"""The steps that hand a letter to the mail server or save it in Drafts, and its copy in Sent."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from assistant.accounts import Accounts
from assistant.accounts.account import Account
from assistant.accounts.connecting import Start, Unreachable
from assistant.accounts.mail import NotSent
from assistant.accounts.mail.compose import Letter, compose, message_id_of, with_bcc
from assistant.accounts.naming import MAIN
from assistant.actions.kind import Terms
from assistant.actions.steps import Attempt, Chore, Step, TryLater
from assistant.ledger.journal import Journal, Outcome, StepState
from assistant.ledger.records import Action, Caution

# As a delegate reads it, who has no settings.
KEPT_LOCALLY = Caution(
    "not_delivered", "No mail server is set up, so this mail is kept locally and not delivered."
)
NOT_DELIVERED = Caution(
    KEPT_LOCALLY.code, f"{KEPT_LOCALLY.message} Connect one under Sending in Settings."
)
_NOT_AGAIN = "It is not sent again unless you say so."
_ASK = f"{_NOT_AGAIN} Ask a recipient whether it arrived."
_LOOK = (
    f"{_NOT_AGAIN} Look in Sent Items in a few minutes: if it is there, it was sent. "
    "If it stays in Drafts, send it again from here, or delete it there."
)


class SendingTerms(Terms):
    sender: str
    deliver: bool  # without a mail server, a letter is only kept
    sender_name: str = ""
    account: str = MAIN  # by which it leaves, and in which its copy is kept
    server_files_copy: bool = False  # so Sent tells whether a letter has left

    @staticmethod
    def of(accounts: Accounts, name: str = MAIN) -> dict[str, Any]:
        account = accounts.named(name)
        return {
            "sender": account.owner.email,
            "sender_name": account.owner.name,
            "deliver": account.transport is not None,
            "account": name,
            "server_files_copy": bool(account.transport and account.transport.files_copy),
        }

    @property
    def warnings(self) -> list[Caution]:
        return [] if self.deliver else [NOT_DELIVERED]


@dataclass(frozen=True)
class Sending:
    terms: SendingTerms
    what: str  # for the receipt, as in "Sent … to bob@example.com"
    letter: Callable[[Accounts, Action], Letter]  # it may read the accounts, and fail as a step may
    name: str = "mail"  # keeps the letters of one action apart
    chores: Sequence[Chore] = ()  # besides the copy, for a letter that has really left

    def step(self, after: str = "") -> Step:
        if not self.terms.deliver:
            return Step(self.name, self._keep, repeatable=True, after=after)
        theirs = self.terms.server_files_copy
        what = "find the server's copy in Sent" if theirs else "file a copy in Sent"
        copy = Chore(f"{self.name} copy", what, self._find_copy if theirs else self._file_copy)
        return Step(
            self.name,
            self._send,
            repeatable=False,
            find=self._find,
            doubt=f"It is not known whether {self.what} was sent.",
            advice=(_LOOK if theirs else _ASK,),
            after=after,
            chores=[copy, *self.chores],
        )

    def draft_step(self) -> Step:
        doubt = f"It is not known whether {self.what} was saved in Drafts. Nothing was sent."
        return Step("draft", self._save, repeatable=True, doubt=doubt)

    def unreached(self, recipients: Sequence[str], journal: Journal) -> list[str]:
        """Those of its recipients to whom it has certainly not gone."""
        entry = journal.get(self.name, Outcome(StepState.FAILED))
        if entry.state not in (StepState.FAILED, StepState.PARTIAL):
            return []
        return [each for each in recipients if each not in entry.reached]

    def _account(self, accounts: Accounts) -> Account:
        return accounts.named(self.terms.account)

    def _key(self, action: Action) -> str:
        return action.key if self.name == "mail" else f"{action.key}-{self.name}"

    def _send(self, attempt: Attempt) -> Outcome:
        letter = self.letter(attempt.accounts, attempt.action)
        key = self._key(attempt.action)
        content = compose(letter, key, attempt.now)
        if (transport := self._account(attempt.accounts).transport) is None:
            return self._not_sent("The mail server has been removed from the settings.")
        ours = not self.terms.server_files_copy
        if ours and (letter.attachments or letter.html) and (store := attempt.accounts.uploads):
            # The mail that these came from may be erased before the copy is filed.
            store.keep(key, with_bcc(content, letter))
        try:
            handover = transport.send(letter.sender, letter.recipients, content, attempt.start)
        except NotSent as error:
            if error.transient:
                raise TryLater(str(error)) from error
            return self._not_sent(str(error))

        reached = _as_in(letter, handover.accepted)
        summary = f"Sent {self.what} to {', '.join(reached)}."
        details = (f"The mail server accepted it: {handover.reply}",)
        if refused := [f"{name} ({words})" for name, words in handover.refused.items()]:
            summary += f" Not sent to {', '.join(refused)}."
        state = StepState.PARTIAL if handover.refused else StepState.DONE
        return Outcome(state, summary, details, reached, attempt.now.isoformat())

    def _left_to(self, accounts: Accounts, action: Action, *, wait: bool) -> Sequence[str] | None:
        """As the server's copy says. The owner may have changed the draft before it left."""
        transport = self._account(accounts).transport
        own = message_id_of(self._key(action), self.terms.sender)
        return transport.find(own, wait=wait) if transport else None

    def _find(self, attempt: Attempt) -> Outcome | None:
        accounts, action = attempt.accounts, attempt.action
        found = self._left_to(accounts, action, wait=True) if self.terms.server_files_copy else None
        if found is None:
            return None
        reached = _as_in(self.letter(accounts, action), found)
        details = ("The mail server did not confirm it, but has filed it as sent.",)
        return Outcome(
            StepState.DONE, f"Sent {self.what} to {', '.join(reached)}.", details, reached
        )

    def _find_copy(self, accounts: Accounts, action: Action, start: Start) -> str:
        """Whatever waits for an answer to the mail needs its copy, and so waits for this."""
        if self._left_to(accounts, action, wait=False) is None:
            raise Unreachable("It is not there so far. Look in your inbox for a report.")
        return "The mail server has filed a copy in Sent."

    def _file_copy(self, accounts: Accounts, action: Action, start: Start) -> str:
        sent = action.journal[self.name]
        delivery = "sent" if sent.state is StepState.DONE else "partial"
        key, date = self._key(action), datetime.fromisoformat(sent.dated)
        kept = accounts.uploads.kept(key) if accounts.uploads else None
        copy = kept or _copy(self.letter(accounts, action), key, date)
        if (mailbox := self._account(accounts).mailbox) is None:
            return "No copy was filed, since this account has no mailbox."
        mailbox.file_sent(key, copy, delivery, date, start)
        return "Filed a copy in Sent."

    def _keep(self, attempt: Attempt) -> Outcome:
        letter = self.letter(attempt.accounts, attempt.action)
        key, now = self._key(attempt.action), attempt.now
        mailbox = self._account(attempt.accounts).needed_mailbox()
        mailbox.file_sent(key, _copy(letter, key, now), "local", now, attempt.start)
        summary = (
            f"No mail server is set up, so {self.what} to {', '.join(letter.recipients)} was kept "
            "locally and not delivered."
        )
        details = ("Filed it in the Sent folder.",)
        return Outcome(StepState.DONE, summary, details, tuple(letter.recipients))

    def _save(self, attempt: Attempt) -> Outcome:
        letter = self.letter(attempt.accounts, attempt.action)
        key, now = self._key(attempt.action), attempt.now
        mailbox = self._account(attempt.accounts).needed_mailbox()
        mailbox.save_draft(key, _copy(letter, key, now), now, attempt.start)
        return Outcome(StepState.DONE, f"Saved {self.what} in Drafts. Nothing was sent.")

    def _not_sent(self, reason: str) -> Outcome:
        return Outcome(StepState.FAILED, f"Did not send {self.what}. {reason}")


def _as_in(letter: Letter, addresses: Sequence[str]) -> tuple[str, ...]:
    """Exchange may give an address back with other capitals than the letter has."""
    own = {each.lower(): each for each in letter.recipients}
    return tuple(own.get(each.lower(), each) for each in addresses)


def _copy(letter: Letter, key: str, date: datetime) -> bytes:
    """The mail as it went, with the Bcc that only the owner's copy shows."""
    return with_bcc(compose(letter, key, date), letter)
