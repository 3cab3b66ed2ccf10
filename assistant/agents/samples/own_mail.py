"""The owner's own words, out of the mails that they lately sent to one person."""

import re

from assistant.accounts import Accounts
from assistant.accounts.mail import Flag, Query, Summary
from assistant.accounts.mail.quoting import own_words
from assistant.actions.fields import printable
from assistant.owner import Owner

MAX_SAMPLES = 3
MAX_CHARACTERS = 400
_LISTED, _MAX_READ = 20, 5
_ENDING = 80  # of a longer mail, for how the owner takes leave
_SIGNATURE = re.compile(r"^(-- ?|Sent from my .*|Get Outlook for .*)$", re.MULTILINE)


def written_to(accounts: Accounts, address: str) -> list[str]:
    """Newest first."""
    owner, mailbox = accounts.owner, accounts.mailbox
    sent = mailbox.search(Query(recipient=address, folder="sent"), 0, _LISTED).items
    texts: list[str] = []
    for mail in [each for each in sent if _is_sample(each, owner, address)][:_MAX_READ]:
        message = mailbox.read(mail.id)
        # Gmail shows in Sent whatever arrives under the owner's address, whoever wrote it.
        if any(map(owner.has_address, message.delivered_to)):
            continue
        if (text := _excerpt(message.text, owner)) and text not in texts:
            texts.append(text)
        if len(texts) == MAX_SAMPLES:
            break
    return texts


def _is_sample(mail: Summary, owner: Owner, address: str) -> bool:
    return (
        mail.sender is not None
        and owner.has_address(mail.sender.address)
        and {each.address.lower() for each in (*mail.to, *mail.cc)} == {address}
        and not (mail.automatic or Flag.DRAFT in mail.flags)
        and not mail.delivery  # an agent wrote that one, and would only copy itself
        and not mail.has_files  # which can take long to fetch
    )


def _excerpt(text: str, owner: Owner) -> str:
    words = _SIGNATURE.split(own_words(printable(text)))[0]
    if signature := owner.signature.split():
        words = re.sub(r"\s+".join(map(re.escape, signature)) + r"\s*\Z", "", words)
    if len(words := words.strip()) <= MAX_CHARACTERS:
        return words
    return f"{words[: MAX_CHARACTERS - _ENDING]} […] {words[-_ENDING:]}"
