"""Second copies in the mailbox, and which of them no client could have prevented.

IMAP has no conditional APPEND or COPY. If one is held up until its retry has looked for it and
found nothing, both land.
"""

from collections import Counter
from math import inf

from benchmarks.chaos.evidence import MAILED, Evidence, Write, marker_of
from benchmarks.chaos.plan import Blow, Stage

SHORTEST_FREEZE_SECONDS = 1  # a shorter hit is a kill


def in_sent(seen: Evidence) -> Counter[str]:
    """By marker, the copies beyond one for each mail that was sent."""
    sent = [marker_of(each.content) for each in seen.effects if each.form in MAILED]
    filed = Counter(marker_of(copy.content) for copy in seen.sent_copies)
    return filed - (Counter(sent) | Counter(set(filed)))


def from_moves(seen: Evidence) -> Counter[str]:
    """By subject, the copies beyond the one that was put in."""
    return +Counter({subject: len(folders) - 1 for subject, folders in seen.places.items()})


def unavoidable(seen: Evidence, extra: Counter[str]) -> Counter[str]:
    return extra & Counter({name: _late_writes(seen, name) for name in extra})


def _late_writes(seen: Evidence, name: str) -> int:
    adding = (Stage.APPEND, Stage.COPY, Stage.MOVE)
    writes = [w for w in seen.writes if w.name == name and w.stage in adding and w.landed < inf]
    late = sum(
        _was_held_up(seen, write) and any(_crossed(write, other) for other in writes)
        for write in writes
    )
    return min(late, len(writes) - 1)


def _crossed(one: Write, other: Write) -> bool:
    """Neither sender could have seen the other's write. Two MOVEs leave one mail all the same."""
    blind = one.looked < other.landed and other.looked < one.landed
    return blind and one is not other and {one.stage, other.stage} != {Stage.MOVE}


def _was_held_up(seen: Evidence, write: Write) -> bool:
    return write.blow in (Blow.HOLD, Blow.FREEZE_BEFORE) or any(
        hit.worker in (write.worker, None) and hit.began < write.landed and write.looked < hit.ended
        for hit in seen.hits
        if hit.ended - hit.began >= SHORTEST_FREEZE_SECONDS
    )
