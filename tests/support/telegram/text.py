"""What Telegram does to the text and the buttons of a message."""

import re

from tests.support.telegram.refusal import Unknown, bad_request

MAX_TEXT = 4096
MAX_ENTITIES = 100  # further ones are dropped without a word
MAX_CALLBACK_BYTES = 64
LITERAL = {"code", "pre"}  # nothing inside these is marked
STYLES = LITERAL | {"bold", "italic", "underline", "strikethrough", "spoiler", "text_link"}
STYLES |= {"blockquote", "expandable_blockquote"}

# What becomes tappable in plain text. Telegram knows the real top-level domains; any will do here.
MARKED = re.compile(
    r"(?P<email>[\w.+-]+@(?:[\w-]+\.)+[a-z]{2,}\b)"
    r"|(?P<url>(?:https?|tg)://\S*[^\s.,;:!?)]|(?<![\w@.])(?:[\w-]+\.)+[a-z]{2,}\b(?:/\S*)?)"
    r"|(?P<bot_command>(?<![\w/<>])/[a-z0-9_]{1,64}(?:@\w{3,32})?(?![\w/<>]))"
    r"|(?P<mention>(?<!\w)@[a-z0-9_]{4,32}\b)"
    r"|(?P<hashtag>(?<!\w)#\w*[^\W\d]\w*)",
    re.IGNORECASE,
)
BLANKED = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f]")


def units(text):
    """Offsets and lengths are counted in UTF-16, so most emoji count twice."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def covered(message, entity):
    """The part of a message's text that one of its entities covers."""
    start, end = 2 * entity["offset"], 2 * (entity["offset"] + entity["length"])
    return message["text"].encode("utf-16-le")[start:end].decode("utf-16-le")


def formatted(text, entities=()):
    """The `text` and `entities` of a message as it is delivered."""
    text = BLANKED.sub(" ", text)
    for entity in entities:
        _check_entity(text, entity)
    trimmed = text.strip()
    if not trimmed:
        raise bad_request("message text is empty")
    if units(trimmed) > MAX_TEXT:
        raise bad_request("message is too long")
    cut = units(text) - units(text.lstrip())
    kept = []
    for entity in entities[:MAX_ENTITIES]:
        start = max(entity["offset"] - cut, 0)
        end = min(entity["offset"] + entity["length"] - cut, units(trimmed))
        if start < end:
            kept.append(entity | {"offset": start, "length": end - start})
    literal = [entity for entity in kept if entity["type"] in LITERAL | {"text_link"}]
    for match in MARKED.finditer(trimmed):
        start, length = units(trimmed[: match.start()]), units(match[0])
        if not any(-length < start - other["offset"] < other["length"] for other in literal):
            kept.append({"type": match.lastgroup, "offset": start, "length": length})
    kept.sort(key=lambda entity: entity["offset"])
    return {"text": trimmed} | ({"entities": kept} if kept else {})


def _check_entity(text, entity):
    if entity.get("type") not in STYLES or not {"offset", "length"} <= set(entity):
        raise Unknown(400, f"Bad Request: can't parse MessageEntity: {entity}")
    whole = text.encode("utf-16-le")
    for edge in entity["offset"], entity["offset"] + entity["length"]:
        if not 0 <= 2 * edge <= len(whole):
            raise bad_request("can't parse entities: entity ends after the end of the text")
        try:
            whole[: 2 * edge].decode("utf-16-le")
        except UnicodeDecodeError:
            raise bad_request("entity begins or ends in a middle of a UTF-16 symbol") from None


def keyboard(markup):
    """The `reply_markup` of a message as it is delivered: only inline buttons are part of one."""
    if not markup:
        return {}
    if markup.get("force_reply") is True:
        if len(markup.get("input_field_placeholder", "")) > 64:
            raise bad_request("input field placeholder is too long")
        return {}
    if set(markup) != {"inline_keyboard"}:
        raise Unknown(400, f"Bad Request: can't parse reply keyboard markup: {markup}")
    rows = [row for row in markup["inline_keyboard"] if row]
    for row in rows:
        for button in row:
            _check_button(button)
    if sum(map(len, rows)) > 100:
        raise bad_request("reply markup is too long")
    return {"reply_markup": {"inline_keyboard": rows}} if rows else {}


def _check_button(button):
    if not button.get("text") or set(button) - {"text", "style", "url", "callback_data"}:
        raise Unknown(400, f"Bad Request: can't parse inline keyboard button: {button}")
    if url := button.get("url"):
        # Telegram refuses a host with no dot in it, such as localhost.
        if not re.match(r"tg://|https?://[^/\s]+\.[^/\s]", url):
            raise bad_request(f"inline keyboard button URL '{url}' is invalid: Wrong HTTP URL")
    elif not button.get("callback_data"):
        raise bad_request(
            "can't parse inline keyboard button: Text buttons are unallowed in the inline keyboard"
        )
    elif len(button["callback_data"].encode()) > MAX_CALLBACK_BYTES:
        raise bad_request("BUTTON_DATA_INVALID")
