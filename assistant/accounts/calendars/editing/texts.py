"""The title, the place, the description and the video link of an entry."""

from dataclasses import replace

from icalendar import Event, vText, vUri

from assistant.accounts.calendars.changes import Details
from assistant.accounts.calendars.ical.entries import first
from assistant.accounts.calendars.ical.extras import LINKS, link_of

_TEXTS = {"title": "SUMMARY", "location": "LOCATION", "description": "DESCRIPTION"}
# Other programs' copies of a text, which they would go on showing in place of the new one.
_ECHOES = {"DESCRIPTION": ("X-ALT-DESC",), "LOCATION": ("X-APPLE-STRUCTURED-LOCATION", "GEO")}
# Many programs do not show CONFERENCE, so the description ends with the link too.
_LINK_LINE = "Video call: {}"


def text_of(entry: Event, name: str) -> str:
    return str(first(entry, name) or "")


def description_of(entry: Event) -> str:
    """Without the line that only repeats the link."""
    text, link = text_of(entry, "DESCRIPTION"), link_of(entry)
    rest, _, last = text.rpartition("\n\n")
    return rest if link and last == _LINK_LINE.format(link) else text


def set_texts(entry: Event, old: Details, new: Details) -> None:
    """`old` is what the entry says now."""
    had_line = text_of(entry, "DESCRIPTION") != old.description
    if new.link != old.link:
        _set_link(entry, old.link, new.link)
    if (had_line or new.link != old.link) and new.link not in new.description:
        paragraphs = filter(None, [new.description, _LINK_LINE.format(new.link)])
        new = replace(new, description="\n\n".join(paragraphs))
    for field, name in _TEXTS.items():
        if (text := getattr(new, field)) != text_of(entry, name):
            _set_text(entry, name, text)


def _set_text(entry: Event, name: str, text: str) -> None:
    current = first(entry, name)
    for stale in (name, *_ECHOES.get(name, ())):
        entry.pop(stale, None)
    if text:
        params = {} if current is None else dict(current.params)
        for stale in ("ALTREP", "ENCODING", "CHARSET"):
            params.pop(stale, None)
        entry[name] = vText(text, params=params)


def _set_link(entry: Event, old: str, new: str) -> None:
    for name in LINKS:
        entry.pop(name, None)
    if old and old in text_of(entry, "URL"):
        del entry["URL"]
    if new:
        params = {"VALUE": "URI", "FEATURE": "VIDEO", "LABEL": "Video call"}
        entry["CONFERENCE"] = vUri(new, params=params)
        entry.setdefault("URL", vUri(new))
