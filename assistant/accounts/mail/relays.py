"""Telling a person's own address from that of a list or a program which writes under their name.

All that is read here is the sender's word. So it only ever takes a name away from an address, and
the address that a header gives in its place is a claim, to be shown as one.
"""

import re
from collections.abc import Callable, Iterable, Sequence

from assistant.accounts.contacts import Person
from assistant.accounts.contacts.names import fold, name_words
from assistant.accounts.mail import automatic, mime

# Lists rewrite From like this to pass DMARC. With a capital, Via is someone's name.
_THROUGH = "via|über|a través de|tramite|przez|через|通过"
_RELAYED_NAMES = (
    re.compile(rf"(?P<author>.+?) [(（]?(?:{_THROUGH}) (?P<relay>.+?)[)）]?"),
    re.compile(r"(?P<relay>.*?) ?[(\[]?\bon behalf of (?P<author>.+?)[)\]]?", re.IGNORECASE),
)
_ROBOT = re.compile(
    r"(.*[-_.+])?(notifications?|notify|notifier|alerts?|bounces?|invitations|mailer|daemon)"
    r"([-_.+].*)?@.*"
    # These take the answer to one message, and post it where that came from.
    r"|(reply|replies|comments?)[-_.+=].*@.*|.*@(reply|replies|notifications?|bounces?)\..+\..+"
    r"|.*\+(?=[^@]*\d)[\w.=-]{20,}@.*",
    re.IGNORECASE,
)
_ASIDE = re.compile(r"\([^()]*\)|\[[^\[\]]*\]")  # as in "Bo Lee (Jira)"
_ORIGINAL = ("X-Original-From", "X-Original-Sender", "X-MailFrom")
_LONGEST_NAME = 200

People = Callable[[str], Sequence[Person]]  # those in a header


def author(headers: mime.Part, sender: Person, people: People) -> Person | None:
    """For whom a list or a program has sent the mail, or None if From is the author's own.

    The address is empty unless a header claims one.
    """
    name, relay = _split(sender.name)
    if not name or not (relay is not None or _is_relayed(headers, sender, people)):
        return None
    relays = {sender.address.lower(), *_posting_addresses(headers)}
    claims = [
        *(person for header in _ORIGINAL for person in people(header)),
        *(each for each in people("Reply-To") if not each.name or _same_name(each, name)),
        # Where a list keeps Reply-To for itself, Mailman moves the author here.
        *(each for each in people("Cc") if _same_name(each, name)),
    ]
    own = (each for each in claims if each.address.lower() not in relays and not _is_shared(each))
    return Person(next((each.address for each in own), ""), name)


def lists(headers: mime.Part, senders: Sequence[Person]) -> tuple[str, ...]:
    """The addresses that reach everyone on the list that the mail came through."""
    # A list may also give each member an address, which spells their name and reaches only them.
    rewritten = {
        each.address.lower()
        for each in senders
        if _is_shared(each) and not is_robot(each.address)
        if not _spells(each.address.partition("@")[0], _split(each.name)[0])
    }
    return tuple(sorted(_posting_addresses(headers) | rewritten))


def renamed(people: Iterable[Person], relayed: Person | None) -> tuple[Person, ...]:
    """The people, with no list or program under a person's name. `relayed` is known to be one."""
    found = []
    for person in people:
        if not (_is_shared(person) or person == relayed):
            found.append(person)
            continue
        name, relay = _split(person.name)
        # An address without a name answers to its first half, which may be made of the author's.
        spelt = name_words(name) & name_words(person.address.partition("@")[0])
        if relay and not is_robot(person.address):
            found.append(Person(person.address, relay))
        elif not spelt:
            found.append(Person(person.address))
    return tuple(found)


def _is_relayed(headers: mime.Part, sender: Person, people: People) -> bool:
    if is_robot(sender.address) or any(
        not _same_address(each, sender) for each in people("X-Original-From")
    ):
        return True
    # Many people's addresses say nothing of their names, so that alone shows nothing.
    return not _spells(sender.address, sender.name) and (
        sender.address.lower() in _posting_addresses(headers)
        or automatic.is_generated(headers)
        or any(_spells(each.address.partition("@")[0], sender.name) for each in people("Reply-To"))
    )


def _split(name: str) -> tuple[str, str | None]:
    """The author's name, and the relay's if the name has both."""
    for form in _RELAYED_NAMES:
        if match := form.fullmatch(name[:_LONGEST_NAME]):
            return match["author"].strip("'\" "), match["relay"]
    return name, None


def _posting_addresses(headers: mime.Part) -> set[str]:
    named = " ".join(headers.get(name, "") for name in ("List-Post", "X-BeenThere", "Mailing-List"))
    return {word.lower() for word in re.split(r"[\s<>:;,?]+", named) if "@" in word}


def _spells(address: str, name: str) -> bool:
    words = name_words(_ASIDE.sub("", name))
    long = (word for word in words if len(word) > 2)
    return bool(words & name_words(address)) or any(word in fold(address) for word in long)


def _is_shared(person: Person) -> bool:
    return is_robot(person.address) or _split(person.name)[1] is not None


def is_robot(address: str) -> bool:
    return automatic.takes_no_replies(address) or bool(_ROBOT.fullmatch(address[:254]))


def _same_name(person: Person, name: str) -> bool:
    return name_words(_ASIDE.sub("", person.name)) == name_words(_ASIDE.sub("", name))


def _same_address(one: Person, other: Person) -> bool:
    return one.address.lower() == other.address.lower()
