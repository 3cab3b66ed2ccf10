"""The tool for "undo that". Code finds what is meant, and one call may make several cards."""

from typing import Annotated, Any

from langchain_core.tools import tool
from langgraph.types import interrupt
from pydantic import Field

from assistant import untrusted
from assistant.agents import reports
from assistant.agents.answers import without_ids
from assistant.agents.gate import call_key, current_turn
from assistant.agents.lookups.undoable import listing, named
from assistant.ledger.records import OWNERS, Action
from assistant.service.delegates import retelling
from assistant.service.requests import refusals, taking_back, undoable
from assistant.service.requests.refusals import Refused
from assistant.service.requests.turn import Turn
from assistant.team.tool_names import TAKE_BACK

IN_PLAIN_WORDS = "in_plain_words"  # the artifact that basic mode reads out

_Result = tuple[str, dict[str, Any]]


@tool(TAKE_BACK, response_format="content_and_artifact")
def take_back(
    what: Annotated[
        str | None, Field(description="A few words, or ids. Omit for the last thing done.")
    ] = None,
) -> _Result:
    """Undo what was done, or cancel a routine, a follow-up or a mail set for later."""
    turn, left = current_turn(), []
    turn.make_private()
    turn.note_sources([OWNERS])
    # This runs again on every resume, when the words may have come to mean something else.
    if not (_cards(turn) or _final(turn)):
        found, certain = undoable.meant(turn, what or "")
        if not certain:
            return _choices(turn, found)
        unmet = taking_back.propose(turn, call_key(), found)
        left = [f"{named(turn, each.what)}: {each.reason}" for each in unmet]
    # The resumes that were for earlier cards are used up here, and then it really pauses.
    while waiting := [each for each in _cards(turn) if not each.reportable]:
        interrupt({"description": waiting[0].id})
    cards, final = _cards(turn), _final(turn)
    remarks = [untrusted.wrapped_line(each, reports.DETAIL_CHARACTERS) for each in left]
    lines = [retelling.line(turn.service, each) for each in cards]
    plain = "\n".join([*lines, *left, *(each.message for each in final)])
    told = reports.report(turn, cards, *remarks, *map(reports.refusal, final))
    return told, {IN_PLAIN_WORDS: {"text": plain}}


def _cards(turn: Turn) -> list[Action]:
    own = f"{call_key()}|"
    return [each for key, each in turn.actions(afresh=True).items() if key.startswith(own)]


def _final(turn: Turn) -> list[Refused]:
    with turn.service.ledger.read() as tx:
        refused = refusals.unresolved(tx.history.remarks([turn.request.id]))
    return [each for each in refused if each.call.startswith(f"{call_key()}|")]


def _choices(turn: Turn, found: list[undoable.Undoable]) -> _Result:
    if not (there := found or undoable.within_reach(turn)):
        nothing = f"Nothing was proposed. {listing(turn, there)}"
        return nothing, {IN_PLAIN_WORDS: {"text": nothing}}
    cause = "it is unclear what is meant" if found else "nothing fits"
    lead = f"Nothing was proposed, since {cause}."
    listed = listing(turn, there)
    advice = "If one of these is clearly meant, call again with its id. Otherwise ask the person."
    plain = f"{lead} Name one of these:\n{without_ids(untrusted.unwrapped(listed))}"
    return f"{lead}\n{listed}\n{advice}", {IN_PLAIN_WORDS: {"text": plain}}
