"""What the cards that take an action back say about it. `Actions` stores that with the action."""

from collections.abc import Sequence

from assistant.ledger.records import Action, ActionStatus, Reason, Reversal

LEFT_ALONE = "left_alone"  # the warning that a card takes back only a part
_ONLY_WORDS = "note"  # an edit of this argument takes back no less


def standing(cards: Sequence[Action]) -> tuple[Reversal | None, str | None]:
    """How far they have taken it back, and the id of the one that tells most about that."""
    last = cards[-1]
    went = [each for each in cards if _is_whole(each) or each.journal.any_worked]
    if _is_whole(last) and not any(map(_leaves_some, went)):
        return Reversal.DONE, last.id
    if not last.status.ended:
        return Reversal.ASKED, last.id
    if went:
        return Reversal.PARTLY, went[-1].id
    if in_doubt := [each for each in cards if each.journal.started or each.doubt]:
        return Reversal.MAYBE, in_doubt[-1].id
    return None, None


def _is_whole(card: Action) -> bool:
    return card.status is ActionStatus.DONE or card.reason is Reason.CHORE_FAILED


def _leaves_some(card: Action) -> bool:
    """Whether it leaves a part of the original in place, even if it is done."""
    if any(each.code == LEFT_ALONE for each in card.effect.warnings):
        return True
    if any(each.passed_over for each in card.journal.values()):
        return True
    proposed, args = card.proposed_args, card.effect.args
    return any(args[name] != value for name, value in proposed.items() if name != _ONLY_WORDS)
