"""What a card becomes with a person's changes. Nothing here is saved."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from assistant.actions import forms, kind_of, load
from assistant.actions.fields import Control, control_of
from assistant.actions.forms import SEND_AT
from assistant.actions.kind import Kind
from assistant.errors import Forbidden, Invalid, Refusal, Unavailable
from assistant.ledger.records import Action, Effect
from assistant.service import Service
from assistant.service.decisions import away, review, timing
from assistant.service.delegates.coverage import covers
from assistant.service.delegates.narrowing import narrowed

_LISTS_OF_MAIL = ("message_ids", "search")
_OUTSIDE = "Nothing was changed: with these changes, only the owner could decide this."


@dataclass(frozen=True)
class Edit:
    kind: Kind
    effect: Effect
    send_at: datetime | None


def apply(
    service: Service, action: Action, changes: Mapping[str, Any], send_at: str | None = None
) -> Edit:
    """Raises one Invalid with every fault. A mail's time may also stand among the changes.

    `action` is as it is stored, and so is the result, even on a narrowed service.
    """
    if not (delegate := service.delegate):
        return _apply(service, action, changes, send_at)
    _check_subject_stays(action, changes)
    # What a delegate has typed is read against their own accounts alone, so no name is resolved,
    # no search is run and no fault is found in anything else.
    tried = _apply(narrowed(service, delegate, action.effect), action, changes, send_at)
    if covers(service, delegate.grant, tried.kind.tool, tried.effect):
        try:
            kind, effect = review.look(service.whole, tried.kind)
        except Unavailable:
            raise
        except Refusal:  # its words may tell of anything
            raise Forbidden(_OUTSIDE) from None
        effect = review.carry_over(action.effect, effect, kind)
        added = review.added_by_delegate(load(action, service.now()), kind)
        effect = replace(effect, warnings=(*effect.warnings, *added))
        if covers(service, delegate.grant, kind.tool, effect):
            return Edit(kind, effect, tried.send_at)
    raise Forbidden(_OUTSIDE)


def _check_subject_stays(action: Action, changes: Mapping[str, Any]) -> None:
    """The arguments that no form shows tie a card to its event, its mail or its offer."""
    for name, field in kind_of(action.tool).model_fields.items():
        tied = control_of(field) is Control.NONE and name not in _LISTS_OF_MAIL
        if tied and name in changes and changes[name] != action.effect.args.get(name):
            raise Forbidden(f"Only the owner can change {name}. Reject this, and ask for another.")


def _apply(
    service: Service, action: Action, changes: Mapping[str, Any], send_at: str | None
) -> Edit:
    args = dict(changes)
    if kind_of(action.tool).can_be_set_for_later:
        among_changes = args.pop(SEND_AT, None)
        send_at = among_changes if send_at is None else send_at
    try:
        kind, effect = _with_args(service, action, args)
    except Invalid as invalid:
        faults = invalid.fields | _faults_behind(service, action, args, invalid.fields)
        try:
            timing.send_time(service, action, send_at)
        except Invalid as untimely:
            faults |= untimely.fields
        raise Invalid(faults, code=invalid.code) from None
    time = timing.send_time(service, replace(action, effect=effect), send_at)
    return Edit(kind, effect, time)


def _with_args(service: Service, action: Action, args: Mapping[str, Any]) -> tuple[Kind, Effect]:
    after_edit = kind_of(action.tool).after_edit
    with away.looking() as missing:
        kind, warnings = after_edit(action.effect, args, service.now(), service.accounts)
    effect = review.effect_of(service.accounts, kind, [*warnings, *away.warnings(missing)])
    return kind, review.carry_over(action.effect, effect, kind)


def _faults_behind(
    service: Service, action: Action, args: Mapping[str, Any], faults: Mapping[str, str]
) -> dict[str, str]:
    """The accounts are asked only about arguments that can be read, so ask with those that can."""
    form = forms.fields(action, service.accounts.owner.zone)
    rest = {name: value for name, value in args.items() if name not in faults}
    # Judged against the card's old start, a new end or rule would get a fault that it has not.
    if not rest or rest == args or any(field.follows in faults for field in form):
        return {}
    with suppress(Refusal):
        try:
            _with_args(service, action, rest)
        except Invalid as invalid:
            names = {field.name for field in form} - faults.keys()
            return {name: fault for name, fault in invalid.fields.items() if name in names}
    return {}
