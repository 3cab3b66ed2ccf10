"""Whether a mail that is to go tells of a private event, which keeps its card from delegates."""

from collections.abc import Sequence
from typing import Self

from assistant.accounts import Accounts, private_mail
from assistant.accounts.mail import Attachment, Message
from assistant.actions.kind import Terms


class MayBePrivate(Terms):
    private: bool = False

    def agrees_with(self, seen: Self) -> bool:
        """It changes nothing that goes out, and it is true for as long as the calendar is away."""
        return super().agrees_with(seen.model_copy(update={"private": self.private}))


def tells_of_private(
    accounts: Accounts, account: str, files: Sequence[Attachment], original: Message | None = None
) -> bool:
    """By the mail that it answers or passes on, by its files, or by the mails that had those."""
    if original and private_mail.is_private(accounts, original):
        return True
    sources = {each.id.partition(".")[0] for each in files if "." in each.id}
    others = sorted(sources - {original.summary.id} if original else sources)
    found = accounts.mailbox.locate(others, quick=True) if others else {}
    if private_mail.may_be_among(accounts, (copies[0] for copies in found.values())):
        return True
    return private_mail.in_files(accounts, account, files)
