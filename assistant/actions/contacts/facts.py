"""A contact's details as a card shows them."""

from collections.abc import Iterator, Sequence

from assistant.accounts.contacts import Details
from assistant.actions.cards import Fact
from assistant.actions.fields import printable_line


def of(after: Details, before: Details | None = None) -> list[Fact]:
    """With `before`, each value that differs is shown beside the one that it replaces."""
    old, new = _labelled(before or after), _labelled(after)
    return [fact for label in new for fact in _compared(label, old[label], new[label])]


def _labelled(details: Details) -> dict[str, list[str]]:
    values: dict[str, Sequence[object]] = {
        "Name": [details.name],
        "Address": details.emails,
        "Phone": details.phones,
        "Title": [details.title],
        "Company": [details.company],
        "Time zone": [details.zone],
    }
    return {
        label: [printable_line(str(it), 500) for it in some if it] for label, some in values.items()
    }


def _compared(label: str, before: Sequence[str], after: Sequence[str]) -> Iterator[Fact]:
    gone = [value for value in before if value not in after]
    for value in after:
        if value in before:
            yield Fact(label, value)
        elif gone:
            yield Fact(label, value, was=gone.pop(0))
        else:
            yield Fact(f"New {label.lower()}", value)
    yield from (Fact(label, "(removed)", was=value) for value in gone)
