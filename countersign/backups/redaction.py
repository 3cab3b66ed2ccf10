"""Taking the secrets out of what goes into a backup. A mark stands where each one was."""

import os
import re
from collections.abc import Collection, Iterator, MutableMapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import tomlkit

from assistant.team import Team
from assistant.team.tables import LEFT_OUT
from countersign.backups.contents import SECRETS, variables_named_by
from countersign.connecting.parts import ACCOUNTS
from countersign.sources import Sources
from countersign.tools import read_variables

_WORD = r"(?:(?:api|access|secret|private)[_-]?key|secret|token|passw(?:or)?d|passphrase)"
_GIVEN = rf"""{_WORD}["']?[ \t]{{0,9}}[=:][ \t]{{0,9}}"""
# In prose and code, only what can hardly be anything else. The first group stays.
_IN_TEXT = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?s)()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]+-----|\Z)",
        r"(://[^/\s:@]{0,200}:)(?![$<{])[^/\s@]{1,200}(?=@)",
        rf"""(?i)({_GIVEN}["'])(?![$<{{])[^\s"']{{4,}}(?=["'])""",
        rf"(?i)({_GIVEN}|Bearer )(?=[\w./+=-]{{0,99}}\d)[\w./+=-]{{6,}}+(?![(\[])",
        r"()\b(?:sk-|gh[pos]_|github_pat_|xox[abp]-|tvly-|cst_|AIza|AKIA)[\w-]{16,}",
    )
]
_RANDOM = re.compile(
    r"(?i)[a-z\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}|(?=[a-z]{0,99}\d)[a-z\d]{16}|[a-z]{24}", re.ASCII
)
_URL = re.compile(
    r"(?s)(?P<scheme>[a-z][\w+.-]{0,30}://)(?:(?P<login>[^/?#]*)@)?(?P<host>[^/?#]*)"
    r"(?P<path>[^?#]*)(?P<rest>.*)"
)
_SECRET_FLAG = re.compile(r"(?i)--?[\w-]*(?:key|token|secret|pass|auth|credential|header)[\w-]*")
_SECRET_FILE = re.compile(
    r"(?i)(?:^id_[a-z\d]+|\.(?:pem|key|p12|pfx|env)"
    r"|(?:^|[._-])(?:secrets?|credentials?|tokens?|passwords?|keys?)"
    r"(?:\.(?:json|txt|ya?ml|toml|ini|pickle))?)$"
)
# Strings come first, so that a # in one is not taken for a comment.
_STRING_OR_COMMENT = re.compile(
    r'''(?s)"""(?:\\.|[^\\])*?"{3,5}|"(?:\\.|[^"\\])*"''' r"|'''.*?'{3,5}|'[^']*'|(#[^\r\n]*)"
)


@dataclass(frozen=True)
class Redaction:
    known: Collection[str]  # the secrets that this installation has, which are cut anywhere

    @classmethod
    def of(cls, sources: Sources, team: Team) -> "Redaction":
        # A short or plain password would be found in text that has nothing to do with it.
        found = {it for it in _known(sources, team) if len(it) >= (16 if it.isalpha() else 8)}
        return cls(sorted(found, key=len, reverse=True))

    def text(self, text: str) -> str:
        for secret in self.known:
            text = text.replace(secret, LEFT_OUT)
        for pattern in _IN_TEXT:
            text = pattern.sub(rf"\g<1>{LEFT_OUT}", text)
        return text

    def file(self, name: str, content: bytes) -> bytes | None:
        """None for a file that is a secret as a whole, or that a cut would break."""
        wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = content.decode("utf-16" if wide else "utf-8", "replace")
        if _SECRET_FILE.search(name):
            return None
        if (cut := self.text(text)) == text:
            return content
        return None if "\0" in text or "\ufffd" in text else cut.encode()

    def config(self, text: str) -> str:
        document = tomlkit.parse(self._comments(text))
        for name, value in document.unwrap().items():
            if name in SECRETS:
                del document[name]
            else:
                _change(document, name, setting(name, value))
        return document.as_string()

    def team(self, text: str, home: Path) -> str:
        document = tomlkit.parse(self._comments(text))
        named = (each for kind in ("agents", "models", "mcp") for each in _in(document, kind))
        for table in (*named, document.get("search", {})):
            for key, value in list(table.items()):
                if key == "env":
                    for variable in list(value):
                        _change(value, variable, LEFT_OUT)
                elif key == "args":
                    _change(table, key, list(self._arguments(value.unwrap(), home)))
                elif key in ("url", "base_url"):
                    _change(table, key, self.text(_url(value)))
                elif key in ("prompt", "description"):
                    _change(table, key, self.text(value.unwrap()))
        return document.as_string()

    def _arguments(self, args: Sequence[str], home: Path) -> Iterator[str]:
        """A program may take a secret in any argument, so whatever looks like one is cut."""
        for before, arg in zip(("", *args), args, strict=False):
            name, equals, _ = arg.partition("=")
            if (before == "-H" or _SECRET_FLAG.fullmatch(before)) and not arg.startswith("--"):
                yield LEFT_OUT
            elif equals and (_SECRET_FLAG.fullmatch(name) or re.fullmatch(r"[A-Z\d_]+", name)):
                yield f"{name}={LEFT_OUT}"
            elif "://" in arg:
                yield self.text(_url(arg))
            elif os.path.lexists(home / arg):
                yield arg
            elif _RANDOM.search(arg) or re.search(_GIVEN, arg, re.I) or self.text(arg) != arg:
                yield LEFT_OUT
            else:
                yield arg

    def _comments(self, toml: str) -> str:
        """A line that has been commented out may hold yesterday's password, under any name."""

        def kept(found: re.Match[str]) -> str:
            comment = found[1] or ""
            risky = re.search(rf"(?i)=|://|{_WORD}s?:", comment) or _RANDOM.search(comment)
            return "# (left out)" if risky or self.text(comment) != comment else found[0]

        return _STRING_OR_COMMENT.sub(kept, toml)


def setting(name: str, value: Any) -> Any:
    """The value of a setting that is no secret itself, but may have one in its URL."""
    if not isinstance(value, str) or not name.endswith(("_url", "_host", "_endpoint")):
        return value
    if "://" not in value:  # Ollama's address needs no scheme
        return _url(f"http://{value}").removeprefix("http://")
    found = _URL.match(value)
    if found and found["login"] and any(name == account.url for account in ACCOUNTS):
        # It signs in, so its path is no secret. With no mark, it takes a password from Settings.
        user, rest = found["login"].partition(":")[0], _query(found["rest"])
        return f"{found['scheme']}{user}@{found['host']}{found['path']}{rest}"
    return _url(value)


def _url(text: str) -> str:
    def cut(found: re.Match[str]) -> str:
        user, colon, _ = (found["login"] or "").partition(":")
        login = _unless_random(user) + (f":{LEFT_OUT}" if colon else "")
        path = "/".join(map(_unless_random, found["path"].split("/")))
        return (
            f"{found['scheme']}{login and f'{login}@'}{found['host']}{path}{_query(found['rest'])}"
        )

    return _URL.sub(cut, text)


def _query(rest: str) -> str:
    """Every value goes, since a key can have any name."""
    return re.sub(r"([?&#](?:[^=&#]*=)?)[^&#]*", rf"\g<1>{LEFT_OUT}", rest)


def _unless_random(word: str) -> str:
    return LEFT_OUT if _RANDOM.search(word) else word


def _in(document: tomlkit.TOMLDocument, kind: str) -> list[MutableMapping[str, Any]]:
    return list(document.get(kind, {}).values())


def _change(table: MutableMapping[str, Any], key: str, value: object) -> None:
    if table[key] != value:  # or the owner's layout would be lost for nothing
        table[key] = value


def _known(sources: Sources, team: Team) -> Iterator[str]:
    for values in (sources.secrets, sources.config, sources.dotenv, sources.environment):
        for name, value in values.items():
            if name in SECRETS:
                yield from map(str, value if isinstance(value, list) else [value])
                yield from str(value).split()
            elif found := _URL.match(str(value)):
                yield unquote((found["login"] or "").partition(":")[2])
    yield from read_variables(name for name, _ in variables_named_by(team)).values()
    for server in team.mcp.values():
        yield from (it for name, it in server.env.items() if _SECRET_FLAG.fullmatch(f"-{name}"))
    if (token := sources.home / "token").is_file():
        yield token.read_text("utf-8-sig", "replace").strip()
