"""The commands for offers of meeting times."""

from typing import Annotated

import typer

from approvals_ui.schemas.offers import Offer
from approvals_ui.schemas.requests import Action, Listing
from assistant.dates import describe_span, describe_time
from assistant.features.meetings import service as meetings
from countersign.cli.terminal import OWNER, AsJson, open_app, show

app = typer.Typer(
    help="See which meeting times are on offer, and end an offer.", no_args_is_help=True
)

OfferId = Annotated[str, typer.Argument(metavar="ID")]


@app.command("list")
def list_offers(as_json: AsJson = False) -> None:
    """List the open offers, then those that ended last."""
    service = open_app().service
    found = [Offer.of(service, each) for each in meetings.every(service)]
    show(Listing(items=found), "\n\n".join(map(_lines, found)) or "There are no offers.", as_json)


@app.command()
def book(offer_id: OfferId, number: int, as_json: AsJson = False) -> None:
    """Make the card that books the offered time with this number."""
    service = open_app().service
    card = meetings.choose(service, offer_id, number, OWNER)
    text = f"{card.effect.headline}\n  It waits for your decision as {card.id}."
    show(Action.of(service, card), text, as_json)


@app.command()
def cancel(offer_id: OfferId, as_json: AsJson = False) -> None:
    """Call an offer off and have its holds released. Nobody is mailed."""
    service = open_app().service
    cancelled = Offer.of(service, meetings.cancel(service, offer_id, OWNER))
    show(cancelled, _lines(cancelled), as_json)


def _lines(offer: Offer) -> str:
    lines = [f"{offer.id} ({offer.status}): “{offer.title}” with {', '.join(offer.guests)}"]
    for time in offer.times:
        lines.append(f"{time.number}. {describe_span(time.start, time.end)}{', held' * time.held}")
    if offer.status == "open":
        lines.append(f"The holds lapse on {describe_time(offer.lapse_at)}.")
    lines += [f"{each.guest} wrote: “{each.words}”" for each in offer.answers]
    lines += offer.notes
    if offer.card:
        lines.append(f"The {offer.card} is {offer.card_action_id}.")
    return "\n  ".join(lines)
