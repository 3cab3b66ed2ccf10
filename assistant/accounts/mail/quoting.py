"""Telling what a mail's author wrote from what they quote."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

_QUOTE = re.compile(r" {0,3}>[> ]*")
# Outlook and its like mark no line, and put the earlier mail below a copy of its headers.
_FROM = re.compile(
    r"\W{0,3}(from|von|de|da|van|fr[aå]n?|od|от|发件人|寄件者|差出人)\W{0,3}[:：]", re.I
)
_SUBJECT = re.compile(
    r"\W{0,3}(subject|betreff|objet|asunto|assunto|oggetto|onderwerp|ämne|emne|temat|тема|主题|主旨"
    r"|件名)\W{0,3}[:：]",
    re.IGNORECASE,
)
_DATED = re.compile(r"\d{4}.{0,20}\d:\d\d")
_HEADER_LINES = 10
# What differs between a text and its quote, depending on the program that made the quote.
_RENDERING = re.compile(r"\[(?:picture|image)(?::|\])|\[cid:[^\s\[\]]*\]|^\s*[-*•]\s")
_ADDRESS_AGAIN = re.compile(r"(?<![\w.+@-])([\w.+@-]+) ?<mailto:\1>")
_BRACKETED = re.compile(r"<((?:https?://|mailto:|tel:)[^\s<>]+)>")
_TOKEN = re.compile(r"[^\W_\u2e80-\ud7ff]+|[^\s*_|\[\]()]")
# Fewer tokens than this could be an answer that the earlier mail has by chance, such as "Yes".
_MIN_TOKENS = 6
_MAX_SEARCHED = 300_000_000  # characters, after which quotes simply stay


@dataclass(frozen=True)
class Passage:
    text: str
    repeated: bool  # it is a quote, and an earlier text of the list has every word of it


def fold(texts: Sequence[str]) -> list[list[Passage]]:
    """Each of a thread's texts, oldest first, cut into what is new and what is repeated."""
    earlier, folded = _Earlier(), []
    for text in texts:
        lines = text.split("\n")
        tokens = [_tokens(line) for line in lines]
        repeated = earlier.repeats(lines, tokens)
        runs = groupby(zip(lines, repeated, strict=True), key=lambda pair: pair[1])
        passages = [Passage("\n".join(line for line, _ in run), same) for same, run in runs]
        folded.append([passage for passage in passages if passage.text.strip()])
        earlier.add(tokens)
    return folded


def own_words(text: str) -> str:
    """Without quotes and the lines that introduce them."""
    lines = text.split("\n")
    dropped = _quoted(lines)
    last = -1  # the latest line that says something
    for number, line in enumerate(lines):
        if dropped[number] and last >= 0 and not dropped[last] and _introduces(lines[last]):
            dropped[last] = True
            # A long "On …, Ann <ann@example.com> wrote:" is wrapped, with its date on top.
            if last and _DATED.search(lines[last - 1]) and not _DATED.search(lines[last]):
                dropped[last - 1] = True
        if line.strip():
            last = number
    kept = (line for line, drop in zip(lines, dropped, strict=True) if not drop)
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept)).strip()


def _introduces(line: str) -> bool:
    return line.rstrip().endswith((":", "：", "--", "__")) or line == "Forwarded message"


def _quoted(lines: list[str]) -> list[bool]:
    marked = [bool(_QUOTE.match(line)) for line in lines]
    for number, line in enumerate(lines):
        below = lines[number + 1 : number + _HEADER_LINES]
        if not marked[number] and _FROM.match(line) and any(map(_SUBJECT.match, below)):
            return marked[:number] + [True] * (len(lines) - number)
    return marked


def _tokens(line: str) -> str:
    """Its words and signs, each followed by a space, so that rewrapped lines still match."""
    line = line[mark.end() :] if (mark := _QUOTE.match(line)) else line
    line = _ADDRESS_AGAIN.sub(r"\1", line) if "<mailto:" in line else line
    line = _BRACKETED.sub(r" \1 ", _RENDERING.sub(" ", line))
    return "".join(f"{token} " for token in _TOKEN.findall(line))


class _Earlier:
    """The tokens of the texts so far."""

    def __init__(self) -> None:
        self._all = ""  # the latest first, since that is what a reply mostly quotes
        self._searched = 0

    def add(self, tokens: list[str]) -> None:
        self._all = f"\n {''.join(tokens)}\n{self._all}"

    def repeats(self, lines: list[str], tokens: list[str]) -> list[bool]:
        """For each line, whether it is part of a quote that runs as in an earlier text."""
        quoted, repeated, place = _quoted(lines), [False] * len(lines), -1
        for number, line in enumerate(tokens):
            if not quoted[number] and lines[number].strip():
                place = -1
                continue
            if not line:  # a blank line goes with the quote that it is in
                repeated[number] = place >= 0
                continue
            if place < 0 or not self._all.startswith(line, place):
                place = self._find(tokens, quoted, number)
            if place >= 0:
                repeated[number] = True
                place += len(line)
        return repeated

    def _find(self, tokens: list[str], quoted: list[bool], first: int) -> int:
        """Where the quote that begins at this line begins in an earlier text, or -1."""
        probe = ""
        for number in range(first, min(first + 4 * _MIN_TOKENS, len(tokens))):
            if tokens[number] and not quoted[number]:
                break
            probe += tokens[number]
            if probe.count(" ") >= _MIN_TOKENS:
                return self._search(probe, whole=False)
            if tokens[number] and (place := self._search(probe, whole=True)) >= 0:
                return place
        return -1

    def _search(self, probe: str, *, whole: bool) -> int:
        if self._searched > _MAX_SEARCHED:
            return -1
        before, after = ("\n ", "\n") if whole else (" ", "")
        place = self._all.find(f"{before}{probe}{after}")
        self._searched += len(self._all) if place < 0 else place
        return place if place < 0 else place + len(before)
