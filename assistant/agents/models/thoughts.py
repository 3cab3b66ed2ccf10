"""Telling an answer from the thoughts that some models write in front of it."""

_TAGS = ("think", "thinking", "thought")
# A server's template may have put the opening tag at the end of the prompt.
_LONE_END = "</think>\n"


def without_thoughts(text: str) -> str:
    start = text.lstrip()
    for tag in _TAGS:
        if start.startswith(f"<{tag}>"):
            return without_thoughts(start.partition(f"</{tag}>")[2].lstrip())
    thoughts, end, answer = text.partition(_LONE_END)
    return answer.lstrip() if end and "<think>" not in thoughts else text


def fit_to_show(so_far: str) -> str:
    """What may yet turn out to be an opening tag is held back."""
    text = without_thoughts(so_far)
    return "" if any(f"<{tag}>".startswith(text.lstrip()) for tag in _TAGS) else text
