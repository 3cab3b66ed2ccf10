"""The labels that Google Takeout writes into each mail, in the language of the account."""

import csv
import re
import unicodedata
from dataclasses import dataclass

# Each language's own labels, in the order of _MEANINGS. A bar parts the names that one has had.
_MEANINGS = (
    *("inbox", "sent", "drafts", "trash", "junk"),
    *("unread", "starred", "opened", "archived", "important"),
)
_LANGUAGES = {
    "en": "Inbox, Sent, Drafts|Draft, Trash|Bin, Spam, Unread, Starred, Opened, Archived, "
    "Important",
    "fr": "Boîte de réception, Envoyé|Envoyés|Messages envoyés, Brouillons|Brouillon, Corbeille, "
    "Spam, Non lus|Non lu, Favoris|Suivis|Messages suivis, Ouvert|Ouverts, "
    "Archivés|Archivé|Messages archivés, Important|Importants",
    "de": "Posteingang, Gesendet, Entwürfe|Entwurf, Papierkorb, Spam, Ungelesen, Markiert, "
    "Geöffnet, Archiviert, Wichtig",
    "es": "Recibidos|Bandeja de entrada, Enviados|Enviado, Borradores|Borrador, Papelera, Spam, "
    "No leídos|No leído, Destacados|Destacado, Abierto|Abiertos, Archivados|Archivado, "
    "Importante|Importantes",
    "ca": "Safata d'entrada, Enviats, Esborranys, Paperera, Correu brossa, No llegits, Destacats, "
    "Oberts, Arxivats, Importants",
    "pt": "Caixa de entrada, Enviados|Enviado|Enviadas|E-mails enviados, Rascunhos|Rascunho, "
    "Lixeira|Lixo|Caixote do lixo, Spam, Não lida|Não lidas|Não lido|Não lidos, "
    "Com estrela|Marcado com estrela, Aberto|Abertos|Aberta|Abertas, "
    "Arquivado|Arquivados|Arquivada|Arquivadas, Importante",
    "it": "Posta in arrivo, Inviati|Inviato|Posta inviata, Bozze|Bozza, Cestino, Spam, "
    "Da leggere|Non letti|Non letto, Speciali, Aperti|Aperto, Archiviati|Archiviato, "
    "Importanti|Importante",
    "nl": "Inbox|Postvak IN, Verzonden|Verzonden berichten, Concepten|Concept, Prullenbak, Spam, "
    "Ongelezen, Met ster, Geopend, Gearchiveerd, Belangrijk",
    "sv": "Inkorgen|Inkorg, Skickat|Skickade, Utkast, Papperskorgen|Papperskorg, Skräppost, "
    "Olästa|Oläst, Stjärnmärkta|Stjärnmärkt, Öppnade|Öppnat, Arkiverade|Arkiverat, Viktigt",
    "da": "Indbakke, Sendt|Sendte mails, Kladder, Papirkurv, Spam, Ulæste|Ulæst, Stjernemarkeret, "
    "Åbnet, Arkiveret, Vigtig|Vigtigt",
    "no": "Innboks, Sendt, Utkast, Papirkurv|Papirkurven, Søppelpost|Nettsøppel, Ulest|Uleste, "
    "Stjernemerket, Åpnet, Arkivert, Viktig",
    "fi": "Postilaatikko|Saapuneet, Lähetetyt, Luonnokset, Roskakori, Roskaposti, "
    "Lukemattomat|Lukematon, Tähdellä merkityt, Avattu|Avatut, Arkistoitu|Arkistoidut, Tärkeät",
    "pl": "Odebrane, Wysłane, Wersje robocze, Kosz, Spam, Nieprzeczytane, Oznaczone gwiazdką, "
    "Otwarte, Zarchiwizowane, Ważne",
    "cs": "Doručené|Doručená pošta, Odesláno|Odeslané|Odeslaná pošta, Koncepty, Koš, Spam, "
    "Nepřečtené, S hvězdičkou, Otevřeno|Otevřené, Archivováno|Archivované, Důležité",
    "tr": "Gelen Kutusu, Gönderildi|Gönderilenler|Gönderilmiş Postalar, Taslaklar, Çöp Kutusu, "
    "Spam, Okunmamış|Okunmadı, Yıldızlı, Açıldı, Arşivlendi|Arşivlenmiş, Önemli",
    "ru": "Входящие, Отправленные, Черновики, Корзина, Спам, Непрочитанные|Непрочитанное, "
    "Помеченные, Открытые|Открыто|Прочитанные, В архиве|Архивированные, Важные|Важное",
    "uk": "Вхідні, Надіслані, Чернетки, Кошик, Спам, Непрочитані, Із зірочкою, Відкриті|Відкрито, "
    "Заархівовані|Заархівовано, Важливі",
    "ja": "受信トレイ, 送信済み|送信済みメール, 下書き, ゴミ箱, 迷惑メール, 未読, スター付き, "
    "開封済み, アーカイブ済み, 重要",
    "ko": "받은편지함, 보낸편지함, 임시보관함, 휴지통, 스팸함|스팸, 읽지않음|읽지 않음, "
    "별표편지함, 열림|열어봄, 보관됨|보관처리됨, 중요|중요편지함",
    "zh-CN": "收件箱, 已发送|已发邮件, 草稿, 已删除邮件|回收站, 垃圾邮件, 未读, 已加星标, 已打开, "
    "已归档, 重要|重要邮件",
    "zh-TW": "收件匣, 寄件備份|已傳送, 草稿, 垃圾桶, 垃圾郵件, 未讀取|未讀, 已加星號, 已開啟, "
    "已封存, 重要|重要郵件",
}
_NAMES = [
    {
        name.casefold(): meaning
        for meaning, names in zip(_MEANINGS, row.split(", "), strict=True)
        for name in names.split("|")
    }
    for row in _LANGUAGES.values()
]
# The inbox's tabs, and keywords that a mail program has set over IMAP.
_NO_FOLDER = re.compile(
    r"chat$|imap_|([ck]at[eé]gor(y|ie|[ií]a|i)|категор[иі]я|카테고리)[\s:_]|カテゴリ|类别|類別"
)


@dataclass(frozen=True)
class Labels:
    meanings: frozenset[str]  # of Gmail's own labels
    own: tuple[str, ...]  # the labels that the person made


def read(header: str) -> Labels:
    """In the language that explains the most, since a person's "Bin" is not Gmail's."""
    cells = next(csv.reader([unicodedata.normalize("NFC", header)], skipinitialspace=True), [])
    labels = [label for cell in cells if (label := cell.strip().lstrip("\\").replace("’", "'"))]
    names = max(_NAMES, key=lambda known: sum(label.casefold() in known for label in labels))
    keys = {label: label.casefold() for label in labels}
    return Labels(
        frozenset(names[key] for key in keys.values() if key in names),
        tuple(label for label, key in keys.items() if not (key in names or _NO_FOLDER.match(key))),
    )


def folder_meant(name: str) -> str:
    """What any language's label of this name means, or nothing."""
    return next((names[key] for names in _NAMES if (key := name.casefold()) in names), "")
