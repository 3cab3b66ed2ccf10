"""What the columns of a contact CSV mean, by the titles that Google and Outlook give them."""

import re
from collections.abc import Sequence
from enum import Enum

from assistant.accounts.contacts.names import fold


class Column(Enum):
    """Each value matches titles without their case, accents, digits and punctuation."""

    NAME = "name|fullname|displayname|anzeigename"
    GIVEN = "firstname|givenname|vorname|prenom|nombre|nome|voornaam"
    MIDDLE = "middlename|additionalname|weiterevornamen|deuxiemeprenom|segundonombre|secondonome"
    FAMILY = "lastname|familyname|surname|nachname|nom|nomdefamille|apellidos|cognome|achternaam"
    NICKNAME = "nickname|spitzname|surnom"
    COMPANY = "company|organizationname|organization|firma|societe|organizacion|societa|bedrijf"
    PHONE = (
        "phonevalue|(mobile|home|business|primary)?phone|mobiltelefon|telefon(privat|geschaftlich)"
        "|telmobile|telephone(bureau|domicile)"
    )
    EMAIL = (
        "email(value|address|adresse|adres)?|(primary|secondary)email|courriel|adresseemail"
        "|adressedemessagerie|(direcciondel?)?correoelectronico|indirizzo(di)?postaelettronica"
    )
    EMAIL_LABEL = "email(label|type)"
    EMAIL_SHOWN = "emaildisplayname|emailangezeigtername|nomcompletdeladressedemessagerie"
    LABELS = "labels|groupmembership"
    CATEGORIES = "categor(ies|ias|ie|ieen)|kategorien"


# A column, and the number in its title: "E-mail 2 - Label" belongs to "E-mail 2 - Value".
Heading = tuple[Column, str]


def headings(titles: Sequence[str]) -> dict[int, Heading]:
    """By position, for the titles that are understood."""
    return {
        position: (column, re.sub(r"\D", "", title))
        for position, title in enumerate(titles)
        for column in Column
        if re.fullmatch(column.value, re.sub("[^a-z]", "", fold(title)))
    }
