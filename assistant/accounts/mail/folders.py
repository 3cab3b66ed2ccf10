"""Which folder plays which role, and which folder a name means."""

from collections.abc import Iterable, Mapping, Sequence

from assistant.accounts.mail import Folder, FolderRole
from assistant.errors import NotFound

# The first name is the one that a new folder gets.
_NAMES: dict[FolderRole, str] = {
    "inbox": "Inbox",
    "sent": "Sent, Sent Items, Sent Messages, Sent Mail, Gesendet, Gesendete Elemente, "
    "Gesendete Objekte, Envoyés, Éléments envoyés, Enviados, Elementos enviados, Posta inviata, "
    "Inviata, Verzonden, Verzonden items, Skickat, Wysłane, Отправленные, 已发送, 送信済み, "
    "Messages envoyés, Itens enviados, Elementy wysłane, Sendt post, Sendte elementer, "
    "Skickade objekt, Odeslaná pošta, Gönderilmiş Öğeler, 已发送邮件, 送信済みアイテム",
    "archive": "Archive, Archives, Archiv, Archivo, Archivio, Archief, Arquivo, Архив, 归档",
    "trash": "Trash, Deleted Items, Deleted Messages, Bin, Papierkorb, Gelöschte Elemente, "
    "Gelöscht, Corbeille, Éléments supprimés, Papelera, Cestino, Prullenbak, Lixeira, Kosz, "
    "Корзина, Удаленные, 已删除, ゴミ箱, Gelöschte Objekte, Elementos eliminados, "
    "Posta eliminata, Verwijderde items, Itens excluídos, Elementy usunięte, Borttaget, "
    "Slettet post, Odstraněná pošta, Silinmiş Öğeler, Удалённые, 削除済みアイテム",
    "drafts": "Drafts, Draft, Entwürfe, Brouillons, Borradores, Bozze, Concepten, Rascunhos, "
    "Черновики, 草稿箱, 下書き",
    "junk": "Junk, Spam, Junk E-mail, Junk Email, Junk Mail, Bulk Mail, Spamverdacht, "
    "Courrier indésirable, Correo no deseado, Posta indesiderata, Спам, 垃圾邮件, 迷惑メール, "
    "Junk-E-Mail, Indésirables, Lixo eletrônico, Ongewenste e-mail, Wiadomości-śmieci, "
    "Uønsket post, Nevyžádaná pošta, Gereksiz E-posta, Нежелательная почта",
}
_FOLDED = {role: names.casefold().split(", ") for role, names in _NAMES.items()}
INBOX = Folder("Inbox", "inbox")
ANYWHERE = "*"  # as a query's folder: trash and junk too


def with_roles(names: Iterable[str], declared: Mapping[FolderRole, str]) -> list[Folder]:
    """Those with a role first. A role that the server does not declare goes by well-known names."""
    left = sorted(set(names), key=lambda name: (name.casefold(), name))
    free = {name.casefold(): name for name in left if name not in declared.values()}
    roles: dict[str, FolderRole] = {}
    for role, known in _FOLDED.items():
        if name := declared.get(role) or next(filter(None, map(free.get, known)), None):
            roles.setdefault(name, role)
    others = [Folder(name) for name in left if name not in roles]
    return [Folder(name, role) for name, role in roles.items()] + others


def role_of(name: str) -> FolderRole | None:
    return next((role for role, known in _FOLDED.items() if name.casefold() in known), None)


def choose(folders: Sequence[Folder], name: str) -> Folder:
    """The folder that `name` means. For a role, that may be one that is yet to be made."""
    wanted = name.strip().casefold()
    meant = [
        *(folder for folder in folders if folder.role == wanted),
        *(folder for folder in folders if folder.name == name),
        *(folder for folder in folders if folder.name.casefold() == wanted),
        *(Folder(role.title(), role) for role in _NAMES if role == wanted),
    ]
    if not meant:
        names = ", ".join(folder.name for folder in folders[:50])
        raise NotFound(
            f"No folder is called {name[:100]!r}. The folders are: {names}.",
            code="folder_not_found",
        )
    return meant[0]


def searched(folders: Sequence[Folder], name: str) -> list[Folder]:
    """Where a query with this folder name, or with none, looks."""
    if name == ANYWHERE:
        return list(folders)
    if name:
        meant = choose(folders, name)
        return [meant] if meant in folders else []
    return [folder for folder in folders if folder.role not in ("trash", "junk")]


def corresponded(folders: Sequence[Folder]) -> list[Folder]:
    """Where an address shows that the owner has dealt with it."""
    return [folder for folder in searched(folders, "") if folder.role != "drafts"]
