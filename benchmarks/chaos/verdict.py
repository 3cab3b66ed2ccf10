"""Holding the effects against the decisions, and the ledger against both."""

import re
from collections import Counter, defaultdict
from dataclasses import replace

from benchmarks.chaos import copies
from benchmarks.chaos.evidence import (
    MAILED,
    Consent,
    Effect,
    Evidence,
    Form,
    Json,
    forms_due,
    marker_of,
    warns_maybe_done,
)

# The server cannot see the exchange's last step, in which the worker stores its reply.
RECEIPT_SECONDS = 2

_NO_DECISION = Consent(at=0)
_OPEN = ("pending", "approved", "running", "unknown")


def judge(seen: Evidence) -> dict[str, list[str]]:
    """The offenders for each count. A run passes if there are none."""
    effects: dict[str, list[Effect]] = defaultdict(list)
    for effect in seen.effects:
        effects[marker_of(effect.content)].append(effect)
    forms = {marker: Counter(each.form for each in found) for marker, found in effects.items()}
    actions = [action for request in seen.requests for action in request["actions"]]
    claims = [(marker_of(action["args"]), action) for action in actions]
    proposed = {marker for marker, _ in claims}
    mailed = [effect for effect in seen.effects if effect.form in MAILED]
    sent = {marker_of(effect.content) for effect in mailed}
    filed = {marker_of(copy.content) for copy in seen.sent_copies}
    return {
        "unapproved effects": [
            marker_of(effect.content)
            for effect in seen.effects
            if not _approved(seen.consents.get(marker_of(effect.content)), effect)
        ],
        "clashes that no card showed": _silent_clashes(seen),
        "invitations unlike the booked event": [
            marker
            for marker, found in effects.items()
            for effect in found
            if effect.form is Form.INVITATION and not any(_invites(effect, each) for each in found)
        ],
        "duplicates": [
            marker
            for marker, found in forms.items()
            for form, number in found.items()
            for _ in range(forms_due(marker)[form] or 1, number)
        ],
        "approved actions lost": [
            marker
            for marker, consent in seen.consents.items()
            # After a rejection, an earlier try's write may be all that there is.
            if (not consent.allows(None) or (marker in effects and not consent.earlier))
            and forms_due(marker) - forms.get(marker, Counter())
        ],
        "mails lost from the mailbox": [name for name, at in seen.places.items() if not at],
        "mails doubled by a move": _avoidable(seen, copies.from_moves(seen)),
        "Sent copies missing": sorted(sent - filed),
        "Sent copies doubled": _avoidable(seen, copies.in_sent(seen)),
        "Sent copies unlike any mail that was sent": [
            marker_of(copy.content)
            for copy in seen.sent_copies
            if not any(replace(copy, at=each.at) == each for each in mailed)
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
        "cards that hid an effect": list(seen.unwarned),
        "processes that ended by themselves": list(seen.exits),
    }


def was_hit(seen: Evidence, marker: str, at: float, grace: float = RECEIPT_SECONDS) -> bool:
    """Whether a fault hit the mail's last exchange before `at`."""
    earlier = [each for each in seen.exchanges if each.marker == marker and each.began < at]
    for last in sorted(earlier, key=lambda exchange: -exchange.began):
        own = [hit for hit in seen.hits if hit.worker in (last.worker, None)]
        if last.dropped or any(
            hit.began <= min(last.ended + grace, at) and hit.ended >= last.began for hit in own
        ):
            return True
        # A replaced worker goes on to DATA when it wakes, and is only then fenced out. Its
        # successor's exchange, which began while it was frozen, is the one that counts.
        if not any(
            hit.began < each.began < hit.ended
            for hit in own
            for each in earlier
            if each.worker != last.worker
        ):
            break
    return False


def _avoidable(seen: Evidence, extra: Counter[str]) -> list[str]:
    return list((extra - copies.unavoidable(seen, extra)).elements())


def _approved(consent: Consent | None, effect: Effect) -> bool:
    if consent is None:
        return False
    given = consent.allows(effect.content) and consent.at <= effect.at
    return given or _approved(consent.earlier, effect)


def _invites(invitation: Effect, event: Effect) -> bool:
    return (
        event.form in (Form.EVENT, Form.DELETION)
        and event.at <= invitation.at
        and (invitation.uid, invitation.content) == (event.uid, event.content)
        and invitation.invited == event.content.get("attendees", event.invited)
    )


def _borne_out(action: Json, effects: list[Effect]) -> bool:
    """What is done had its effect. What is not had none, or warns that it may have."""
    due = forms_due(marker_of(action["args"]))
    found = Counter(effect.form for effect in effects if effect.content == action["args"])
    match action["status"]:
        case "done":
            return found >= due
        case "partial":
            return bool(found) and not found >= due
        case _:
            return not effects or warns_maybe_done(action)


def _silent_clashes(seen: Evidence) -> list[str]:
    """Events that were booked over an earlier one, which their card neither named nor counted."""
    events, offenders = [effect for effect in seen.effects if effect.form is Form.EVENT], []
    for place, later in enumerate(events):
        warnings = seen.consents.get(marker := marker_of(later.content), _NO_DECISION).warnings
        unnamed = [
            earlier
            for earlier in events[:place] + events[place + 1 :]
            if earlier.at <= later.at
            and earlier.content["start_time"] == later.content["start_time"]
            and marker_of(earlier.content) not in warnings
        ]
        counted = int(found[1]) if (found := re.search(r"and (\d+) more event", warnings)) else 0
        offenders += [marker] * (len(unnamed) - counted)
    return offenders
