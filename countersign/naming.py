"""Naming a setting as the person knows it: by its place in Settings, or else as they wrote it."""

from assistant.accounts.connecting import SetIn, in_settings
from countersign.connecting.parts import PARTS, Account
from countersign.connecting.presets import PRESETS
from countersign.settings import Origin, Settings, variable

_HEADINGS = {
    **{
        question.name: preset.title
        for preset in PRESETS.values()
        if not preset.servers
        for question in preset.questions
    },
    **{name: part.title for part in PARTS.values() for name in part.fields},
}


def where(settings: Settings, *names: str) -> str:
    """It completes a phrase such as "Check the password"."""
    return " and ".join(dict.fromkeys(_where(settings, name) for name in names))


def set_in(settings: Settings, part: Account) -> SetIn:
    # A password that is not given on its own is in the address, or is missing from it.
    login = (part.url, part.secret) if getattr(settings, part.secret) else (part.url,)
    choice = where(settings, part.choice or part.url)
    return SetIn(part.name, where(settings, part.url), where(settings, *login), choice)


def as_written(settings: Settings, name: str) -> str:
    """For a setting that has no place in Settings, or whose value is at fault."""
    outside = settings.origin(name) in (Origin.ENVIRONMENT, Origin.DOTENV)
    return variable(name) if outside else f"{name} in config.toml"


def _where(settings: Settings, name: str) -> str:
    match settings.origin(name):
        case Origin.ENVIRONMENT:
            return f"in {variable(name)}"
        case Origin.DOTENV:
            return f"in {variable(name)} in .env"
        case Origin.TYPED:
            return "that you entered"
        case Origin.SAVED:
            return in_settings(_HEADINGS[name])
