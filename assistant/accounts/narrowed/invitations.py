"""The invitations in mail that a delegate may not read. They still ask for the owner's time."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime

from assistant.accounts import Accounts, calendar_mail, private_mail
from assistant.accounts.calendars import Listing


@dataclass(frozen=True)
class HiddenInvitations:
    whole: Accounts
    now: Callable[[], datetime]
    shows_mail_of: Callable[[str], bool]  # an account

    def between(self, start: datetime, end: datetime, *, fresh: bool = False) -> Listing:
        waiting = calendar_mail.waiting(self.whole, self.now())
        asking = [
            (item.mail, event)
            for item, event in waiting.between(start, end)
            if item.asks_for_time and item.message.method == "REQUEST"
        ]
        granted = {mail.id: mail for mail, _ in asking if self.shows_mail_of(mail.account)}
        shown = granted.keys() - private_mail.among(self.whole, granted.values())
        events = tuple(event for mail, event in asking if mail.id not in shown)
        return Listing(events, (waiting.caveat,) if waiting.caveat else ())
