"""What filing and marking share: one card for many mails, whose senders can be unticked.

`search` makes a `selection` once, the card stores that, and `steps` carries it out in batches.
"""

from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Annotated, Any, Generic, Self, TypeVar, cast

from pydantic import AfterValidator, Field, PrivateAttr
from pydantic.json_schema import SkipJsonSchema

from assistant.accounts import Accounts
from assistant.accounts.mail import Summary
from assistant.accounts.missing import needing_all
from assistant.actions.cards import Fact
from assistant.actions.fields import MAX_IDS, Context, Ids, LeftOut, Option
from assistant.actions.kind import Kind, Terms
from assistant.actions.mail.clearing.folders import Destination
from assistant.actions.mail.clearing.search import CardSearch, SearchArgument, found_by
from assistant.actions.mail.clearing.selection import UNKNOWN_SENDER, Selection
from assistant.actions.mail.clearing.steps import Batch
from assistant.actions.steps import Step
from assistant.errors import Invalid, NotFound
from assistant.ledger.journal import StepState
from assistant.ledger.records import Action, Caution, Effect

_CHOOSING = ("message_ids", "search")
_FOLDERS_NAMED = 8
_Senders = Annotated[LeftOut, AfterValidator(lambda addresses: [*map(str.lower, addresses)])]


class ClearingTerms(Terms):
    selection: Selection


T = TypeVar("T", bound=ClearingTerms)


class Clearing(Kind[T], Generic[T]):
    area = "mail"

    message_ids: Ids = Field([])
    search: Annotated[
        SearchArgument,
        Field(description="In place of ids: search_email's filters, for all matches."),
    ] = None
    left_out: SkipJsonSchema[_Senders] = Field([], title="Senders")

    _anchor: datetime = PrivateAttr()  # from which the days of the search are counted

    def model_post_init(self, context: Context, /) -> None:
        self._anchor = context.anchor

    @abstractmethod
    def batches(self) -> Sequence[Batch]:
        """The ticked mail, and what is done to it."""

    @classmethod
    def after_edit(
        cls, seen: Effect, changes: Mapping[str, Any], now: datetime, accounts: Accounts
    ) -> tuple[Self, list[Caution]]:
        """The list stays or shrinks, unless the edit names other mail or another search."""
        kind = cls.resolve(seen.args, now).under(cast(T, cls.terms_type.read(seen.terms)))
        shown = {**seen.args, **kind.resolved()}  # which a client may send back whole
        changes = {name: it for name, it in changes.items() if (name, it) not in shown.items()}
        ids = changes.get("message_ids")
        if isinstance(ids, list) and kind._holds(ids) and not changes.get("search"):
            kind = kind._only(set(ids), now)
            changes = {name: it for name, it in changes.items() if name not in _CHOOSING}
        if changes.keys().isdisjoint(_CHOOSING):
            edited = cls.resolve(kind.arguments() | changes, now, accounts, editing=seen.args)
            edited = edited.under(kind.terms)
        else:
            args = {**seen.args, "message_ids": [], "search": None, "left_out": [], **changes}
            edited = cls.resolve(args, now, accounts, editing=seen.args)
        terms, warnings = edited.look(accounts)
        return edited.under(terms), warnings

    def _holds(self, ids: Sequence[object]) -> bool:
        return bool(ids) and set(map(str, ids)) <= self.terms.selection.sources().keys()

    def _only(self, ids: Collection[str], now: datetime) -> Self:
        named = [each for each in self.message_ids if each in ids]
        fewer = self.resolve(self.arguments() | {"message_ids": named, "left_out": []}, now)
        kept = self.terms.selection.only(ids)
        return fewer.under(self.terms.model_copy(update={"selection": kept}))

    def foreseen(self, seen: T, edited: Collection[str]) -> bool:
        fewer = seen.selection.only(self.terms.selection.sources())
        return self.terms in (seen, seen.model_copy(update={"selection": fewer}))

    def select(
        self,
        accounts: Accounts,
        search: CardSearch | None,
        changes: Callable[[Summary], bool],
        destination: Destination | None = None,
    ) -> Selection:
        """Once there is a card its list holds, and the steps pass over what has moved or gone.

        `search` is the argument, with the folder that is meant if it names none. Of what it finds,
        the card takes the mails that the action `changes`.
        """
        if self.search and self.message_ids:
            raise Invalid({"search": "This is given beside message_ids. Give only one of them."})
        if self.seen and not self._all_lost(accounts, destination):
            chosen = self.seen.selection
        elif self.seen and search:
            raise NotFound("All the mail on this card has been moved or deleted. Ask for it anew.")
        elif search:
            chosen = found_by(accounts, search, self._anchor, changes)
        elif self.message_ids:
            chosen = Selection.named(accounts, self.message_ids)
        else:
            advice = 'Give message_ids, or a search with a filter such as "folder": "inbox".'
            raise Invalid({"search": f"No mail is chosen. {advice}"})
        if unknown := set(self.left_out) - {each.address for each in chosen.senders}:
            told = f"No mail on this card is from {min(unknown)[:80]!r}. Name one of its senders."
            raise Invalid({"left_out": told})
        if not chosen.sources(self.left_out):
            raise Invalid({"left_out": "No sender is ticked. Tick one, or reject the card."})
        return chosen

    def _all_lost(self, accounts: Accounts, destination: Destination | None) -> bool:
        """Then the card says nothing true any more. Its first mails nearly always settle that."""
        sources = self.sources()
        ids = list(sources)
        with needing_all():
            return bool(ids) and not any(
                not destination or copy.folder.name == sources[each] or destination.holds(copy)
                for some in filter(None, (ids[:MAX_IDS], ids[MAX_IDS:]))
                for each, copies in accounts.mailbox.locate(some).items()
                for copy in copies
            )

    def acts_in(self, accounts: Accounts) -> list[str]:
        return self.terms.selection.holders(self.left_out)

    def sources(self) -> dict[str, str]:
        """By id, the folder of each mail that is ticked."""
        return self.terms.selection.sources(self.left_out)

    def resolved(self) -> dict[str, Any]:
        return {"message_ids": list(self.sources())} if self.search or self.left_out else {}

    def what(self) -> str:
        """The mail in a few words."""
        chosen, ids = self.terms.selection, list(self.sources())
        if len(ids) == 1 and chosen.lines:
            return chosen.lines[ids[0]]
        return messages(len(ids))

    def facts(self) -> Iterator[Fact]:
        chosen, sources = self.terms.selection, self.sources()
        if chosen.searched:
            yield Fact("Search", chosen.searched)
        for each, line in chosen.lines.items():
            if each in sources:
                yield Fact(f"In {sources[each]}{chosen.where(each)}", line, message_id=each)
        if sources and not chosen.lines:
            folders = Counter(name + chosen.where(it) for it, name in sources.items()).most_common()
            for folder, count in folders[:_FOLDERS_NAMED]:
                yield Fact(f"In {folder}", messages(count))
            if others := folders[_FOLDERS_NAMED:]:
                yield Fact("In other folders", messages(sum(count for _, count in others)))
        if chosen.beyond:
            yield Fact("Left over", chosen.left_over)
        for gap in chosen.gaps:
            yield Fact("Not searched", gap)

    def options(self) -> dict[str, Sequence[Option]]:
        chosen = self.terms.selection
        if chosen.lines and len(chosen.senders) == 1:
            return {}
        return {
            "left_out": [
                Option(
                    each.address,
                    _label(each.address, each.name),
                    messages(len(each.ids)),
                    () if chosen.lines else each.subjects,
                )
                for each in chosen.senders
            ]
        }

    def steps(self) -> list[Step]:
        return [each.step() for each in self.batches()]

    def remainder(self, action: Action, now: datetime, accounts: Accounts) -> Kind:
        ended = action.journal.having(StepState.DONE)
        undone = [each for each in self.batches() if each.name not in ended]
        left = {mail for each in undone for mail in each.to_do(accounts)}
        if not left:
            raise NotFound("The mail that was left is no longer there. Dismiss this card.")
        return self._only(left, now)


def messages(count: int) -> str:
    return f"{count:,} message{'s' * (count != 1)}"


def _label(address: str, name: str) -> str:
    if address == UNKNOWN_SENDER:
        return "No sender's address"
    return f"{name} <{address}>" if name else address
