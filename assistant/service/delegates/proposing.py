"""From a call that has passed on a delegate's narrowed accounts to the card that is stored."""

from assistant.accounts.missing import needing_all
from assistant.actions.calendar.create_calendar_event import CreateCalendarEvent
from assistant.actions.kind import Kind
from assistant.dates import DateError
from assistant.errors import Refusal, Unavailable
from assistant.ledger.records import Caution, Effect, Role
from assistant.service import Service
from assistant.service.decisions import away, review
from assistant.service.delegates import coverage, viewing

_OUTSIDE = "This is outside the grant. Say that only the owner can ask for it."


def on_the_whole(
    service: Service, thread_id: str, kind: Kind, tried: Effect
) -> tuple[Kind, Effect, list[Caution]]:
    """The card as its last look will find it, and its warnings of strangers.

    `kind` is under the terms that it got on the narrowed `service`. So what those have settled
    stays, as on any card: the sender, the offered times, the mails that a search has found.
    """
    whole = service.whole
    if isinstance(kind, CreateCalendarEvent) and _has_other_default(service):
        kind = kind.model_copy(update={"calendar": kind.destination})
    try:
        # The turn must not hear which of the other accounts is away.
        with needing_all(), away.looking() as missing:
            kind, effect = review.look(whole, kind, missing)
            cautions = review.strangers(whole, thread_id, kind, missing)
    except Unavailable:
        raise
    except (Refusal, DateError):  # it may quote anything
        raise Refusal(_OUTSIDE, code="outside_grant") from None
    return kind, review.carry_over(tried, effect, kind), cautions


def check_covered(service: Service, kind: Kind, effect: Effect) -> None:
    grant = viewing.delegate_of(service).grant
    if kind.role is not Role.QUESTION and not coverage.covers(service, grant, kind.tool, effect):
        raise Refusal(_OUTSIDE, code="outside_grant")


def _has_other_default(service: Service) -> bool:
    """An event that names no calendar goes into the usual account's at every look."""
    own, owners = (it.accounts.usual(lambda it: it.calendar) for it in (service, service.whole))
    return own.name != owners.name
