"""Forms that bring files. Only those that say so may be large, and only from the owner."""

import os
from collections.abc import Callable
from typing import TypeVar

from flask import Flask, current_app, request
from werkzeug.datastructures import FileStorage

from approvals_ui.pages import sign_in
from approvals_ui.site import service
from assistant.accounts.uploads import size_in_words
from assistant.ledger.records import File
from assistant.service import uploads

View = TypeVar("View", bound=Callable[..., object])

# Well above the limit for one file, so that a form with too large a one can be read, and comes
# back with what was typed. The files wait on the disk meanwhile.
MAX_FORM_BYTES = 128 * 2**20
MAX_FORM_PARTS = 20_000  # a card may have a tick for each of thousands of senders


def install(app: Flask) -> None:
    """Call it before anything is set up that reads the form, as the check of its token does."""
    app.before_request(_make_room)
    app.jinja_env.filters["size"] = size_in_words
    app.jinja_env.globals.update(
        max_file_bytes=uploads.MAX_FILE_BYTES, max_form_bytes=MAX_FORM_BYTES
    )


def takes_files(view: View) -> View:
    """For a view whose form is multipart. It goes below the route's decorator."""
    vars(view)["takes_files"] = True
    return view


def chosen(field: str) -> list[FileStorage]:
    """A browser sends a part without a name when no file is chosen."""
    return [each for each in request.files.getlist(field) if each.filename]


def add(file: FileStorage) -> File:
    name = file.filename or ""
    uploads.check_size(name, file.stream.seek(0, os.SEEK_END))
    file.stream.seek(0)
    return uploads.add(service(), name, file.read(), sign_in.OWNER)


def _make_room() -> None:
    view = current_app.view_functions.get(request.endpoint or "")
    wanted = request.mimetype == "multipart/form-data" and getattr(view, "takes_files", False)
    if wanted and sign_in.signed_in():
        request.max_content_length = MAX_FORM_BYTES
        request.max_form_parts = MAX_FORM_PARTS
