"""A run's figures, as text."""

from collections import Counter
from collections.abc import Iterator
from statistics import median

from benchmarks.chaos import copies
from benchmarks.chaos.evidence import Form, forms_due
from benchmarks.chaos.plan import FAULTS, Blow
from benchmarks.chaos.run import Result
from benchmarks.chaos.verdict import judge, was_hit


def report(result: Result) -> Iterator[str]:
    seen = result.evidence
    ends = Counter(action["status"] for each in seen.requests for action in each["actions"])
    yield f"{ends.total()} actions in {len(seen.requests)} requests"
    yield from (_line(number, status) for status, number in ends.most_common())
    forms = Counter(effect.form for effect in seen.effects)
    yield from (_line(forms[form], form) for form in Form)
    yield _line(len(seen.sent_copies), "copies in Sent")
    warned = sum(each.earlier is not None for each in seen.consents.values())
    yield _line(warned, "last decisions on a card that warned that it may have been done")
    yield _line(result.retried, "retries of requests, since a server was away for the card")
    in_doubt = sum(bool(each.unanswered) for each in seen.consents.values())
    yield _line(in_doubt, "last decisions that had to be sent again")

    yield f"{result.faults.total()} faults"
    for blow in Blow:
        struck = {each.stage: result.faults[each] for each in FAULTS if each.blow is blow}
        stages = ", ".join(f"{number} {stage}" for stage, number in struck.items())
        yield _line(sum(struck.values()), f"{blow}: {stages}")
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

    yield "Counted apart"
    extras = {"in Sent": copies.in_sent(seen), "from a move by COPY": copies.from_moves(seen)}
    for where, extra in extras.items():
        what = f"second copies {where}, whose write was held up until its retry had looked"
        yield _line(copies.unavoidable(seen, extra).total(), what)

    yield "Verdict"
    for count, offenders in judge(seen).items():
        yield _line(len(offenders), " ".join([count, *offenders[:10]]))


def _line(number: int, what: str) -> str:
    return f"{number:6}  {what}"
