"""Telling a secret from an id, a hash or an example: by its name, or else by its form."""

import re

from assistant.team.tables import LEFT_OUT

_WORD = r"(?:(?:api|access|secret|private)[_-]?key|_secret|passw(?:or)?d|passphrase)"
_IS = r"""["']?[ \t]{0,9}[=:][ \t]{0,9}"""
GIVEN = re.compile(rf"(?i)(?:{_WORD}|secret|token){_IS}")
# In prose and code, only what can hardly be anything else. The first group stays.
_IN_TEXT = [
    re.compile(pattern, re.ASCII)
    for pattern in (
        r"(?s)()-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----.*?(?:-----END [A-Z ]+-----|\Z)",
        r"(://[^/\s:@]{0,200}:)[^/\s@]{1,200}(?=@)",
        r"(hooks\.slack\.com/services/|/api/webhooks/)[\w/-]{30,}",
        rf"""(?i)({_WORD}{_IS}["'])[^\s"']{{4,}}(?=["'])""",
        rf"(?i)({_WORD}{_IS})(?=[a-z]{{0,99}}\d)(?![\d-]+\b)[\w.+/=-]{{6,}}+(?![(\[])",
        rf"""(?i)((?:secret|token){_IS}["']?|Bearer )"""
        r"(?=[\w.+/=-]{0,99}\d[a-z])[\w.+/=-]{16,}",
        r"()\b(?:sk[-_]|gh[pos]_|github_pat_|xox[abp]-|tvly-|cst_|AIza|AKIA|eyJ)"
        r"(?=[\w-]{0,99}[A-Z\d])[\w-]{16,}(?:\.[\w-]{16,})*",
    )
]
_EXAMPLE = re.compile(
    r"[$<{].*|\*+|[A-Z]+(?:_[A-Z]+)+"
    r"|(?i:string|pass|(?:my|the)?[_-]?(?:password|secret)|your.*|.*(?:xxxxx|\.\.\.).*)"
)
_SECRET_NAME = re.compile(
    r"[a-z]*(?:token|secret|passw(?:or)?d|apikey)|keys?|pass|passphrase|pwd|pin|pat|sig|signature"
    r"|o?auth|authorization|bearer|cookies?|credentials?|headers?|jwt|session"
)
# With one of these, a name is about a secret, as in --no-auth or TOKEN_URL.
_ABOUT = {"no", "max", "enabled", "mode", "type", "method", "limit", "url", "row", "sort"}
_HEX = r"[a-f\d]{8}(?:-[a-f\d]{4}){3}-[a-f\d]{12}|[a-f\d]{16,}"
_RANDOM = re.compile(rf"(?ai){_HEX}|(?=[a-z\d]{{0,99}}\d[a-z])[a-z\d]{{16}}|[a-z]{{24}}")
_HASH = re.compile(r"\b[a-f\d]{40}\b|sha\d+[:-]\S+")
_SECRET_FILE = re.compile(
    r"(?i)(?:^id_(?:[dr]sa|ecdsa|ed25519)|\.(?:pem|key|p12|pfx|env)"
    r"|(?:^|[._-])(?:secrets?|credentials?|tokens?|passwords?|keys?)"
    r"(?:\.(?:json|txt|ya?ml|toml|ini|pickle))?)$"
)


def cut_from_text(text: str) -> str:
    def cut(found: re.Match[str]) -> str:
        is_example = _EXAMPLE.fullmatch(found[0].removeprefix(found[1]))
        return found[0] if is_example else found[1] + LEFT_OUT

    for pattern in _IN_TEXT:
        text = pattern.sub(cut, text)
    return text


def is_secret(name: str, value: str) -> bool:
    """For the value of a flag, a variable or a URL's parameter. The name may be empty."""
    words = [word.lower() for word in re.findall(r"[A-Z]{2,}|[A-Z]?[a-z]+", name)]
    if name == "-H" or (any(map(_SECRET_NAME.fullmatch, words)) and _ABOUT.isdisjoint(words)):
        return bool(value)
    if "id" in words or (len("".join(words)) > 2 and re.fullmatch(_HEX, value, re.IGNORECASE)):
        return False
    is_place = "://" in value or value.startswith(("/", "./", "~/"))
    return not is_place and bool(_RANDOM.search(_HASH.sub("", value)))


def is_secret_file(name: str) -> bool:
    return bool(_SECRET_FILE.search(name))
