"""Holding the effects against the decisions, and the ledger against both."""

from collections import Counter, defaultdict
from itertools import permutations

from benchmarks.chaos.evidence import Consent, Effect, Evidence, Form, Json, forms_due, marker_of

# The server cannot see the exchange's last step, in which the worker stores its reply.
RECEIPT_SECONDS = 2

_NO_DECISION = Consent(at=0)
_OPEN = ("pending", "approved", "running", "unknown")


def judge(seen: Evidence) -> dict[str, list[str]]:
    """The offenders for each count. A run passes if there are none."""
    effects: dict[str, list[Effect]] = defaultdict(list)
    for effect in seen.effects:
        effects[marker_of(effect.content)].append(effect)
    copies = Counter((marker_of(effect.content), effect.form) for effect in seen.effects)
    actions = [action for request in seen.requests for action in request["actions"]]
    claims = [(marker_of(action["args"]), action) for action in actions]
    proposed = {marker for marker, _ in claims}
    return {
        "unapproved effects": [
            marker_of(effect.content) for effect in seen.effects if not _approved(seen, effect)
        ],
        "clashes that no card showed": _silent_clashes(seen),
        "invitations unlike the booked event": [
            marker
            for marker, found in effects.items()
            for effect in found
            if effect.form is Form.INVITATION and not any(_invites(effect, each) for each in found)
        ],
        "duplicates": [marker for (marker, _), number in copies.items() for _ in range(1, number)],
        "approved actions lost": [
            marker
            for marker, consent in seen.consents.items()
            if (marker in effects or not consent.allows(None))
            and not all(copies[marker, form] for form in forms_due(marker))
        ],
        "actions never proposed": [marker for marker in seen.markers if marker not in proposed],
        "stuck requests": [
            request["id"]
            for request in seen.requests
            if request["status"] != "done"
            or any(action["status"] in _OPEN for action in request["actions"])
        ],
        "unknown without a fault in the final exchange": [
            marker for marker, at in seen.unknowns if not was_hit(seen, marker, at)
        ],
        "claims not borne out": [
            marker
            for marker, action in claims
            if action["status"] not in _OPEN and not _borne_out(action, effects.get(marker, []))
        ],
        "processes that ended by themselves": list(seen.exits),
    }


def was_hit(seen: Evidence, marker: str, at: float, grace: float = RECEIPT_SECONDS) -> bool:
    """Whether a fault hit the mail's last exchange before `at`."""
    earlier = [each for each in seen.exchanges if each.marker == marker and each.began < at]
    if not earlier:
        return False
    last = max(earlier, key=lambda exchange: exchange.began)
    return last.dropped or any(
        hit.worker in (last.worker, None)
        and hit.began <= min(last.ended + grace, at)
        and hit.ended >= last.began
        for hit in seen.hits
    )


def _approved(seen: Evidence, effect: Effect) -> bool:
    consent = seen.consents.get(marker_of(effect.content), _NO_DECISION)
    return consent.allows(effect.content) and consent.at <= effect.at


def _invites(invitation: Effect, event: Effect) -> bool:
    return (
        event.form is Form.EVENT
        and event.at <= invitation.at
        and (invitation.uid, invitation.content) == (event.uid, event.content)
        and invitation.invited == event.content["attendees"]
    )


def _borne_out(action: Json, effects: list[Effect]) -> bool:
    due = forms_due(marker_of(action["args"]))
    claimed = {"done": due, "partial": due & {Form.EVENT}}.get(action["status"], set())
    return claimed == {effect.form for effect in effects if effect.content == action["args"]}


def _silent_clashes(seen: Evidence) -> list[str]:
    """Events that were booked over an earlier one, which their card did not name."""
    events = [effect for effect in seen.effects if effect.form is Form.EVENT]
    return [
        marker_of(later.content)
        for earlier, later in permutations(events, 2)
        if earlier.at <= later.at
        and earlier.content["start_time"] == later.content["start_time"]
        and marker_of(earlier.content)
        not in seen.consents.get(marker_of(later.content), _NO_DECISION).warnings
    ]
