"""A run's figures, as text."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from benchmarks.chaos.evidence import Form, forms_due
from benchmarks.chaos.plan import FAULTS
from benchmarks.chaos.run import Result
from benchmarks.chaos.verdict import judge, was_hit


def report(result: Result) -> Iterator[str]:
    seen = result.evidence
    ends = Counter(action["status"] for each in seen.requests for action in each["actions"])
    yield f"{ends.total()} actions in {len(seen.requests)} requests"
    yield from (_line(number, status) for status, number in ends.most_common())
    forms = Counter(effect.form for effect in seen.effects)
    yield from (_line(forms[form], form) for form in Form)
    in_doubt = sum(bool(each.unanswered) for each in seen.consents.values())
    yield _line(in_doubt, "last decisions that had to be sent again")

    yield f"{result.faults.total()} faults"
    yield from (_line(result.faults[fault], str(fault)) for fault in FAULTS)
    halts = sum(hit.worker is None for hit in seen.hits)
    yield _line(halts, "of the freezes were inside a write to SQLite, and halted all workers")

    yield f"{len(seen.unknowns)} times unknown"
    invitations = sum(Form.INVITATION in forms_due(marker) for marker, _ in seen.unknowns)
    yield _line(invitations, "of them invitations")
    late = sum(was_hit(seen, *each) and not was_hit(seen, *each, 0) for each in seen.unknowns)
    yield _line(late, "of them from a fault between the line's close and the receipt")

    if waits := result.recoveries:
        yield (
            f"Work went on after kill -9 in {median(waits):.1f} s (median) and "
            f"{max(waits):.1f} s (longest), over {len(waits)} kills"
        )

    yield "Verdict"
    for count, offenders in judge(seen).items():
        yield _line(len(offenders), " ".join([count, *offenders[:10]]))


def _line(number: int, what: str) -> str:
    return f"{number:6}  {what}"
