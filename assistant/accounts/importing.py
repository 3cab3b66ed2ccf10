"""What the importers of mail, events and contacts report."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Imported:
    """One item of a file. An importer yields these as it goes, so progress can be shown."""

    added: bool  # false if it was there already, or was skipped
    skipped: str = ""  # names the item and says why it could not be read
    note: str = ""  # names the item and says what is in doubt, such as its time zone
