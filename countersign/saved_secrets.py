"""Taking from the vault the secrets that an account's settings call for."""

from dataclasses import dataclass, field

from assistant.accounts.naming import MAIN
from assistant.errors import Refusal
from countersign.connecting.parts import LOGINS, PARTS, google_client
from countersign.connecting.vault import Vault
from countersign.naming import in_place
from countersign.settings import OWN, Settings

BOT_TOKEN = "telegram_token"  # nothing but the chat waits for it

_TITLES = {"google_client_secret": "Google", BOT_TOKEN: "Telegram"}


@dataclass(frozen=True)
class Saved:
    names: list[str] = field(default_factory=list)  # of all its saved secrets, used or not
    secrets: dict[str, str] = field(default_factory=dict, repr=False)
    unreadable: dict[str, str] = field(default_factory=dict)  # by name, the cause and the fix
    notes: list[str] = field(default_factory=list)


def secret_servers(settings: Settings) -> dict[str, str]:
    """For each secret that can be saved, the server that it would be shown to."""
    servers = {secret: login.server(settings) for secret, login in LOGINS.items()}
    others = {"google_client_secret": google_client(settings), BOT_TOKEN: settings.telegram_api_url}
    return servers | others


def read_secrets(settings: Settings) -> Saved:
    vault, servers = Vault(settings.home, settings.account), secret_servers(settings)
    saved = Saved(list(vault.servers()))
    wanted = [name for name in _wanted(settings) if name in saved.names]
    for place, name in enumerate(wanted):
        try:
            secret = vault.get(name, servers[name])
        except Refusal as refusal:  # asking for the others would mean another wait, or prompt
            saved.unreadable.update(dict.fromkeys(wanted[place:], str(refusal)))
            saved.notes.extend([f"Telegram: {refusal}"] if name == BOT_TOKEN else [])
            break
        if secret:
            saved.secrets[name] = secret
        else:
            title = _TITLES.get(name) or next(p.title for p in PARTS.values() if name in p.fields)
            saved.notes.append(
                f"{title}: the saved secret is for another server or user, so it is not used. "
                f"Enter the right one {in_place(settings) if name in OWN else 'in Settings'}."
            )
    return saved


def _wanted(settings: Settings) -> list[str]:
    """The keys of the models come first, so that an account's fault is not taken for theirs."""
    connected = [login for login in LOGINS.values() if login.connected(settings)]
    wanted = [login.secret for login in connected if not login.password(settings)]
    if settings.google_client_id and not settings.google_client_secret:
        wanted.append("google_client_secret")
    own = [name for name in wanted if name in OWN]
    if settings.account != MAIN:
        return own
    chat = [] if settings.telegram_token else [BOT_TOKEN]
    return [name for name in wanted if name not in OWN] + own + chat
