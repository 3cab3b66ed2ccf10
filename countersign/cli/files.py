"""Adding a file that the person has named in the terminal."""

from pathlib import Path

from assistant.errors import Invalid
from assistant.ledger.records import File
from assistant.service import Service, uploads
from countersign.cli.terminal import OWNER


def add_file(service: Service, path: Path) -> File:
    path = path.expanduser()  # a prompt has no shell to do it
    try:
        with path.open("rb") as file:
            if path.is_file():  # a pipe has no size
                uploads.check_size(path.name, path.stat().st_size)
            content = file.read(uploads.MAX_FILE_BYTES + 1)
    except OSError as error:
        fault = f"{path} cannot be read ({error.strerror}). Check the path."
        raise Invalid({"files": fault}) from None
    return uploads.add(service, path.name, content, OWNER)
