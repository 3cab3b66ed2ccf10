"""Following the mail that a follow-up's own request sends, through whatever corrects it.

A mail is edited, proposed again, or written anew after a note. All of these are one mail here.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches

from assistant.accounts.mail.compose import Letter, distinct
from assistant.actions import load
from assistant.ledger.database import Transaction
from assistant.ledger.records import Action, ActionStatus, Effect, Entry, RequestStatus


@dataclass(frozen=True)
class Mail:
    """One action of the mail. Its addresses are in lower case."""

    action: Action
    letter: Letter
    drafts: Sequence[set[str]]  # whom each revision of its card was addressed to
    reached: set[str]
    owed: set[str]  # whom it may yet reach


@dataclass(frozen=True)
class Trail:
    asked: Sequence[str]  # whom the follow-up's card names
    awaiting: Sequence[str]  # the same, with the corrections. Empty if the mail goes to none.
    gone: Sequence[Mail]  # those that have reached any of them
    coming: Sequence[Mail]  # those that may yet

    def reached_by(self, *mails: Mail) -> list[str]:
        return [each for each in self.awaiting if any(each.lower() in m.reached for m in mails)]


def follow(tx: Transaction, follow_up: Action) -> Trail:
    """Of several mails to the people on the card, it is the nearest that is still in hand."""
    asked: list[str] = follow_up.effect.terms["awaiting"]
    trails = [
        _trail(asked, versions)
        for versions in _mails(tx, follow_up.request_id)
        if _lowered(asked) <= {who for each in versions for draft in each.drafts for who in draft}
    ]

    def rank(trail: Trail) -> tuple[bool, bool, int]:
        troubled = not trail.gone and all(each.action.status.ended for each in trail.coming)
        distance = min(abs(it.action.seq - follow_up.seq) for it in (*trail.gone, *trail.coming))
        return troubled, trail.awaiting != asked, distance

    alive = [each for each in trails if each.awaiting]
    return min(alive, key=rank, default=Trail(asked, (), (), ()))


def _trail(asked: Sequence[str], versions: Sequence[Mail]) -> Trail:
    present = {who for each in versions for who in each.reached | each.owed}
    awaiting = []
    for person in asked:
        if (address := person.lower()) in present:
            awaiting.append(person)
            continue
        # Whoever stood beside an address is no correction of it. Of the others, the likest is.
        drafts = [draft for each in versions for draft in each.drafts if address in draft]
        awaiting += get_close_matches(address, present.difference(*drafts), n=1, cutoff=0)
    wanted = _lowered(awaiting)
    gone = [each for each in versions if each.reached & wanted]
    coming = [each for each in versions if each.owed & wanted]
    return Trail(asked, distinct(awaiting), gone, coming)


def _mails(tx: Transaction, request_id: str) -> list[list[Mail]]:
    """Each mail of the request, as the actions that are versions of it."""
    history = tx.history.of_requests([request_id])
    found: list[Mail] = []
    first_version: dict[str, str] = {}
    replaced = set()
    for action in tx.actions.of_requests(request_id):
        if letter := load(action, tx.now).letter():
            mail = _mail(action, letter, history)
            earlier = action.follows or _rewritten_by(mail, found, history) or ""
            first_version[action.id] = first_version.get(earlier, action.id)
            replaced.add(earlier)
            found.append(mail)

    writing = tx.requests.get(request_id).status not in (
        RequestStatus.DONE,
        RequestStatus.CANCELLED,
    )
    mails: dict[str, list[Mail]] = {}
    for mail in found:
        if writing and mail.action.changes_wanted and mail.action.id not in replaced:
            mail = replace(mail, owed=_addressed(mail.letter))
        mails.setdefault(first_version[mail.action.id], []).append(mail)
    return list(mails.values())


def _mail(action: Action, letter: Letter, history: Sequence[Entry]) -> Mail:
    addressed = _addressed(letter)
    drafts = [addressed]
    for entry in history:
        if entry.action_id == action.id and "terms" in entry.detail:
            then = replace(action, effect=Effect(entry.detail["args"], entry.detail["terms"]))
            drafts.append(_addressed(load(then, entry.at).letter() or letter))
    # A mail that the person said had arrived has no list from the server.
    taken = _lowered([who for step in action.journal.values() for who in step.reached])
    reached = addressed if action.status is ActionStatus.DONE else addressed & taken
    in_hand = not action.status.ended or (action.needs_person and action.can_be_proposed_again)
    return Mail(action, letter, drafts, reached, addressed - reached if in_hand else set())


def _rewritten_by(new: Mail, earlier: Sequence[Mail], history: Sequence[Entry]) -> str | None:
    """Nothing links a model's new version to the old, so it goes by what the two share."""
    lines = {(entry.action_id, entry.event): entry.seq for entry in history}

    def shared(old: Mail) -> int:
        alike = (old.letter.subject == new.letter.subject, old.letter.body == new.letter.body)
        return sum(alike) + 2 * bool(_addressed(old.letter) & _addressed(new.letter))

    proposed = lines[new.action.id, "action.proposed"]
    noted = [
        each
        for each in reversed(earlier)
        if each.action.changes_wanted and lines[each.action.id, "action.rejected"] < proposed
    ]
    likest = max(filter(shared, noted), key=shared, default=None)
    return likest.action.id if likest else None


def _addressed(letter: Letter) -> set[str]:
    return _lowered([*letter.to, *letter.cc])


def _lowered(addresses: Collection[str]) -> set[str]:
    return {each.lower() for each in addresses}
