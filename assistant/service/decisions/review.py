"""Working out the effect that a card shows, with its warnings."""

import re
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from dataclasses import replace
from datetime import datetime

from assistant.access import delegates
from assistant.access.tokens import OWNER_NAME
from assistant.accounts import Accounts
from assistant.accounts.connecting import AccountError
from assistant.accounts.contacts.directory import Directory
from assistant.accounts.missing import Missing
from assistant.accounts.naming import MAIN
from assistant.actions import crossing, load
from assistant.actions.calendar.clashes import CLASH, Clashing
from assistant.actions.kind import Kind
from assistant.actions.lookups import account_read_by
from assistant.dates import describe_time
from assistant.errors import Invalid, NotFound
from assistant.ledger import excerpts
from assistant.ledger.database import Transaction
from assistant.ledger.records import MAYBE_DONE, PLAN_CHANGED, Caution, Effect, Request, Role
from assistant.service import Service
from assistant.service.decisions import away, clashes, known_guests, plans

ADDED_BY_DELEGATE = "added_by_delegate"
_OF_ADDRESSES = ("new_recipient", ADDED_BY_DELEGATE)
# These are worked out once, so a fresh look at the accounts says nothing about them.
_LASTING = (*_OF_ADDRESSES, "similar", "follow_up", MAYBE_DONE, PLAN_CHANGED)
_UNSEEN = "has never been seen before as a contact, a sender or a recipient"
_UNSEEN_HERE = "is no contact, and has never been seen in the mail of your account “{}”"
_ONLY_INCOMING = "is known only from mail that you received, which anyone can send"
_NOT_LOOKED_UP = "could not be looked up in your contacts and your mail just now"
_WORD = re.compile(r"[\w.+'%=@-]+", re.ASCII)


def look(service: Service, kind: Kind, missing: Missing | None = None) -> tuple[Kind, Effect]:
    """The action as the accounts stand now. It may be slow: call it outside a transaction.

    `missing` is given by a caller that is within `away.looking` already.
    """
    with away.looking() if missing is None else nullcontext(missing) as absent:
        found, warnings = kind.look(service.accounts)
    whole = kind.under(found)
    return whole, effect_of(service.accounts, whole, [*warnings, *away.warnings(absent)])


def last_look(service: Service, kind: Kind, seen: Effect) -> tuple[Kind, Effect]:
    """Before carrying out. An account of its own must answer, and no other can make it fail."""
    with away.looking() as missing:
        try:
            terms, warnings = kind.look(service.accounts)
        except (NotFound, Invalid):
            for absence in missing:
                raise absence.error from None
            raise
    lacking = [each for each in missing if each.part not in kind.does_without]
    for absence in lacking:
        if absence.account in (seen.accounts or [MAIN]):
            raise absence.error
    whole = kind.under(terms)
    return whole, effect_of(service.accounts, whole, [*warnings, *away.warnings(lacking)])


def effect_of(accounts: Accounts, kind: Kind, warnings: Iterable[Caution]) -> Effect:
    terms, headline = kind.terms.model_dump(mode="json"), " ".join(kind.headline().split())
    found = list(warnings)
    plain = tuple(Caution(each.code, each.message, each.about) for each in found)
    in_the_way = tuple(it for each in found if isinstance(each, Clashing) for it in each.clashes)
    names = sorted(kind.acts_in(accounts) if accounts.several else (), key=lambda it: it == MAIN)
    needed = {name: accounts.named(name).owner.email for name in names}
    return Effect(kind.arguments(), terms, plain, headline, in_the_way, needed)


def after_reading(effect: Effect, kind: Kind, read: tuple[str, ...]) -> Effect:
    """With a warning if its words may be from the mail of another account than they go into."""
    if not (read and kind.written_from_reading):
        return effect
    named = {each.about for each in effect.warnings if each.code == crossing.CROSSING}
    target = getattr(kind.terms, "account", "") or next(iter(effect.accounts), MAIN)
    found = crossing.after_reading([it for it in read if it not in named], target)
    return replace(effect, warnings=(*effect.warnings, *found), read=read)


def surprises(kind: Kind, seen: Effect, current: Effect) -> bool:
    """Whether `current` holds something that a person who saw `seen` did not agree to."""
    read = kind.terms_type.read
    # Under the same terms, a crossing is new only if an address that was shown has since become
    # one of the owner's accounts.
    others = (each for each in current.warnings if each.code != crossing.CROSSING)
    current = replace(current, warnings=tuple(others))
    return not read(current.terms).agrees_with(read(seen.terms)) or warns_anew(seen, current)


def warns_anew(seen: Effect, current: Effect) -> bool:
    """Clashes are compared one by one, as their summary also changes when one of them goes."""
    new = {each.code for each in current.warnings if each not in seen.warnings}
    return bool(new - {CLASH, ADDED_BY_DELEGATE}) or clashes.any_unseen(seen, current)


def carry_over(seen: Effect, current: Effect, kind: Kind) -> Effect:
    """`current`, with the lasting warnings from `seen` that still apply."""
    # An event's clashes are looked for each time, but a sender or a list is chosen once.
    chosen_once = () if kind.role is Role.EVENT else (away.ACCOUNT_MISSING,)
    kept = [
        warning
        for warning in seen.warnings
        if warning.code in (*_LASTING, *kind.check_codes, *chosen_once)
        and not (warning.code in chosen_once and warning in current.warnings)
        and (warning.code not in _OF_ADDRESSES or warning.about in addressees(kind))
        and (
            warning.code not in kind.check_codes
            or warning.about in ("", *kind.arguments().values())
        )
    ]
    carried = replace(current, warnings=(*current.warnings, *kept), sources=seen.sources)
    return after_reading(carried, kind, seen.read)


def restored(service: Service, backed_up_at: datetime) -> str:
    made_at = service.local(backed_up_at)  # the restore may bring back another zone, so it is named
    return (
        f"This comes from a backup of {describe_time(made_at)} {made_at:%Z}, and may have "
        "been carried out since. Check first, or it may happen twice."
    )


def strangers(service: Service, thread_id: str, kind: Kind, missing: Missing) -> list[Caution]:
    """A warning for each address that neither the contacts nor the sending account's mail has.

    It may be slow, like `look`.
    """
    if not kind.warns_of_strangers:
        return []
    accounts = service.accounts
    with service.ledger.read() as tx:
        if unknown := tx.addresses.unknown(addressees(kind)):
            unknown -= _typed(tx, thread_id)
    unknown = {address for address in unknown if not accounts.owner.has_address(address)}
    unknown = known_guests.newly_invited(kind, unknown)
    sending = accounts.named(getattr(kind.terms, "account", MAIN))
    directory = Directory(accounts.contacts, sending.mailbox or accounts.mailbox)
    unseen = _UNSEEN_HERE.format(sending.name) if accounts.several else _UNSEEN
    try:
        findings = dict.fromkeys(directory.strangers(unknown) if unknown else (), unseen)
        if chosen := _chosen_after_reading(service, thread_id, kind, unknown - findings.keys()):
            findings |= dict.fromkeys(directory.never_written_to(chosen), _ONLY_INCOMING)
        if any(each.part == "contacts" for each in missing):
            findings = dict.fromkeys(findings, _NOT_LOOKED_UP)
    except AccountError:
        findings = dict.fromkeys(unknown, _NOT_LOOKED_UP)
    for address in findings.keys() & known_guests.met(accounts, service.now()) if findings else ():
        del findings[address]
    return [
        Caution(
            "new_recipient", f"{address} {finding}, and you did not type it. Check it.", address
        )
        for address in addressees(kind)
        if (finding := findings.get(address.lower()))
    ]


def added_by_delegate(seen: Kind, edited: Kind) -> list[Caution]:
    """For the owner, who may get the card next. No account is asked, so it tells of none."""
    added = [each for each in addressees(edited) if each.lower() not in audience(seen)]
    return [Caution(ADDED_BY_DELEGATE, f"A delegate has added {it}.", it) for it in added]


def from_ledger(
    service: Service, tx: Transaction, request: Request, kind: Kind
) -> Iterator[Caution]:
    """Warnings about a new proposal, from what has been done before."""
    if request.backed_up_at and kind.role is not Role.QUESTION:
        yield Caution(MAYBE_DONE, restored(service, request.backed_up_at))
    yield from kind.check(tx, request, service.accounts)

    plan = tx.actions.of_requests(request.id)
    yield from plans.news_for(kind.tool, plan)
    for earlier in plan:
        if earlier.tool != kind.tool:
            continue
        if earlier.changes_wanted:
            if earlier.doubt or earlier.begun:
                name = earlier.effect.headline
                yield Caution("similar", f"What this replaces may have been carried out: {name}.")
        elif kind.people():
            current = load(earlier, service.now())
            proposed = current.resolve(earlier.proposed_args, service.now())
            if audience(kind) in map(audience, (current, proposed.under(current.terms))):
                yield Caution(
                    "similar",
                    f"This request already proposed one for the same people ({current.headline()})"
                    f". It was {earlier.status} when this one was made.",
                )


def audience(kind: Kind) -> set[str]:
    return {address.lower() for address in addressees(kind)}


def addressees(kind: Kind) -> list[str]:
    """Those of a draft too, which reaches nobody but is one tap from being sent."""
    letter = kind.letter()
    return letter.recipients if letter else kind.people()


def _chosen_after_reading(
    service: Service, thread_id: str, kind: Kind, addresses: set[str]
) -> set[str]:
    """Those that a mail may have put into the arguments, where a reply has none."""
    with service.ledger.read() as tx:
        read = set(map(account_read_by, excerpts.tools_called(tx, thread_id)))
    named = addresses & _words(str(kind.arguments()))
    if "mail" in read or not named:
        return named
    if "calendar" in read:
        return named & known_guests.writing_of_events(service.accounts, service.now())
    return set()


def _typed(tx: Transaction, thread_id: str) -> set[str]:
    """The words of the owner's own messages, answers and reasons. Addresses are among them."""
    if delegates.named(tx, tx.threads.origin(thread_id) or ""):
        return set()
    requests = tx.requests.of_thread(thread_id)
    actions = tx.actions.of_requests(*(request.id for request in requests))
    asked = requests if tx.threads.origin(thread_id) == OWNER_NAME else []
    texts = [request.text for request in asked] + [action.message or "" for action in actions]
    return _words(*texts)


def _words(*texts: str) -> set[str]:
    return {word.strip(".'-").lower() for text in texts for word in _WORD.findall(text)}
