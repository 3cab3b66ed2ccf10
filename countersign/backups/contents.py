"""What a backup holds of the data folder and of the settings, and its list of the rest."""

import os
from collections.abc import Iterator, Sequence
from enum import StrEnum
from pathlib import Path

from pydantic import BaseModel

from assistant.backups.archive import CONFIG, FOLDERS, LEDGER, SKILLS, TEAM
from assistant.team import Team

SET_ASIDE = "restored"

_HELD = (LEDGER, CONFIG, TEAM, SKILLS, *FOLDERS)
_NEVER_HELD = (
    *("token", "secrets.json", "secrets.lock", "google.lock"),
    *("address", "listening", "moved-to-postgresql"),  # they are true of this installation only
    *("index", "backups", SET_ASIDE),
)

# A test fails until every setting is in one of these three. A further account comes back whole.
SECRETS = (
    *("token", "notify_urls", "notify_urls_with_content", "telegram_token"),
    *("openai_api_key", "anthropic_api_key", "google_api_key", "langsmith_api_key"),
    *("smtp_password", "imap_password", "caldav_password", "carddav_password"),
    *("google_client_secret", "database_password", "broker_password"),
)
# Where this installation keeps its data and is reached. A restore only names these.
OF_THE_INSTALLATION = (
    *("home", "database_url", "broker_url", "lease_seconds", "public_url", "host_machine"),
    "telegram_api_url",
)
# The settings of a group come back together or not at all. The first item is the setting that they
# rest on: if this home has another value for it, they were meant for another account or server.
GROUPS: tuple[tuple[str, tuple[str, ...]], ...] = (
    ("smtp_url", ("email",)),
    (
        "google_client_id",
        ("google_client_id", "google_auth_url", "google_token_url", "google_hosts"),
    ),
    (
        "microsoft_user",
        (
            *("microsoft_user", "microsoft_client_id", "microsoft_tenant", "microsoft_parts"),
            *("microsoft_graph_url", "microsoft_login_url"),
        ),
    ),
    ("imap_url", ("imap_url",)),
    ("smtp_url", ("smtp_url",)),
    ("caldav_url", ("caldav_url", "calendar", "own_invitations")),
    ("caldav_url", ("busy_calendars", "free_calendars")),
    ("carddav_url", ("carddav_url",)),
    (
        "model",
        (
            *("model", "model_provider", "openai_base_url", "anthropic_base_url"),
            *("google_gemini_base_url", "ollama_host"),
        ),
    ),
    ("tracing", ("tracing", "langsmith_endpoint", "langsmith_project")),
    *(
        (name, (name,))
        for name in (
            *("name", "signature", "video_link"),
            *("aliases", "timezone", "working_hours", "working_days", "buffer_minutes"),
            *("model_timeout", "max_model_calls", "max_tokens", "context_tokens"),
            *("undo_seconds", "remind_hours", "expire_days", "history_days"),
        )
    ),
)


class Why(StrEnum):
    """Why a file is not in the backup, or not whole."""

    CUT = "cut"
    SECRET = "secret"
    LINK = "link"
    UNREADABLE = "unreadable"
    TOO_LARGE = "too_large"
    ELSEWHERE = "elsewhere"
    STRAY = "stray"

    def about(self, name: str) -> str:
        return f"{name} {_WHY[self]}."


_WHY = {
    Why.CUT: "is in the backup without a secret that was written in it",
    Why.SECRET: "is not in the backup, since it is hidden or may hold a secret",
    Why.LINK: "is not in the backup, since it is a link to a folder, or leads out of its own",
    Why.UNREADABLE: "is not in the backup, since it could not be read",
    Why.TOO_LARGE: "is not in the backup, since it is too large to be searched for secrets",
    Why.ELSEWHERE: "is not in the backup, since it is outside the data folder",
    Why.STRAY: "is not in the backup, since neither Countersign nor team.toml uses it",
}


class LeftOut(BaseModel):
    secrets: list[str] = []  # by the name of the setting
    outside: dict[str, str] = {}  # the other settings of the environment and .env
    files: dict[str, Why] = {}
    accounts: dict[str, "LeftOut"] = {}  # the secrets and variables of each further one


def is_ours(name: str) -> bool:
    """Whether Countersign has a use of its own for this name in the data folder."""
    name = name.casefold()  # some disks do not tell
    return name in (*_HELD, *_NEVER_HELD) or name.startswith((LEDGER, f"{CONFIG}.broken-"))


def paths_named_by(team: Team, home: Path) -> Iterator[Path]:
    """Each word of the team's programs, read as a path. Most of them lead to nothing."""
    for server in team.mcp.values():
        if server.command:
            cwd = home / os.path.expanduser(server.cwd or "")  # noqa: PTH111 (never raises)
            words = [server.command, *(arg.rpartition("=")[2] for arg in server.args)]
            words += server.env.values()
            yield from (Path(os.path.normpath(cwd / word)) for word in (".", *words))


def variables_named_by(team: Team) -> Iterator[tuple[str, str]]:
    """Each variable that holds a secret, with the heading of the table that names it."""
    tables: dict[str, Sequence[str | None]] = {
        **{f"models.{name}": [table.api_key_env] for name, table in team.models.items()},
        **{f"mcp.{name}": table.variables for name, table in team.mcp.items()},
        "search": [team.search.api_key_env] if team.search else [],
    }
    return ((name, heading) for heading, names in tables.items() for name in names if name)
