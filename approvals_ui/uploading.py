"""Taking and giving files. Only a form that takes them may be large, and only once signed in."""

import os
from collections.abc import Callable
from io import BytesIO
from typing import TypeVar

from flask import Flask, Response, abort, current_app, request, send_file
from werkzeug.datastructures import FileStorage

from approvals_ui.site import API_PREFIX, service
from assistant.accounts.mail import Attachment
from assistant.accounts.uploads import size_in_words
from assistant.actions.fields import printable_line
from assistant.ledger.records import Actor, File
from assistant.service import uploads

View = TypeVar("View", bound=Callable[..., object])

# Well above the limit for one file, so that a form with too large a one can be read, and comes
# back with what was typed. The files wait on the disk meanwhile.
MAX_FORM_BYTES = 128 * 2**20
MAX_FORM_PARTS = 20_000  # a card may have a tick for each of thousands of senders

_SIGNED_OUT = (
    "You are signed out, so the form and its files were not read. Sign in in another tab, then go "
    "back in this one and send the form again."
)


def install(app: Flask, signed_in: Callable[[], bool]) -> None:
    """Call it before anything is set up that reads the form, as the check of its token does."""
    app.before_request(lambda: _make_room(signed_in))
    app.jinja_env.filters["size"] = size_in_words
    app.jinja_env.globals.update(
        max_file_bytes=uploads.MAX_FILE_BYTES, max_form_bytes=MAX_FORM_BYTES
    )


def takes_files(view: View) -> View:
    """For a view whose body brings files. It goes below the route's decorator."""
    vars(view)["takes_files"] = True
    return view


def files_expected() -> bool:
    return hasattr(current_app.view_functions.get(request.endpoint or ""), "takes_files")


def chosen(field: str) -> list[FileStorage]:
    """A browser sends a part without a name when no file is chosen."""
    return [each for each in request.files.getlist(field) if each.filename]


def add(file: FileStorage, by: Actor) -> File:
    name = file.filename or ""
    uploads.check_size(name, file.stream.seek(0, os.SEEK_END))
    file.stream.seek(0)
    return uploads.add(service(), name, file.read(), by)


def as_download(file: Attachment) -> Response:
    """Always of no type, so that the browser never runs it as part of this site."""
    response = send_file(
        BytesIO(file.content),
        mimetype="application/octet-stream",
        as_attachment=True,
        download_name=printable_line(file.name, uploads.MAX_NAME) or "attachment",
    )
    response.headers["Cache-Control"] = "no-store"
    return response


def _make_room(signed_in: Callable[[], bool]) -> None:
    is_form = request.mimetype == "multipart/form-data" and not request.path.startswith(API_PREFIX)
    if not (is_form and files_expected()):
        return
    if signed_in():
        request.max_content_length = MAX_FORM_BYTES
        request.max_form_parts = MAX_FORM_PARTS
    elif (request.content_length or 0) > current_app.config["MAX_CONTENT_LENGTH"]:
        abort(401, _SIGNED_OUT)
