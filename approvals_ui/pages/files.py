"""Downloading a file: a mail's, or one that was added."""

from io import BytesIO

from flask import Response, send_file

from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import service
from assistant.accounts.mail import Attachment
from assistant.actions.fields import printable_line
from assistant.errors import NotFound
from assistant.service.uploads import MAX_NAME

blueprint = private_blueprint("files")


@blueprint.get("/files/<file_id>")
def download(file_id: str) -> Response:
    try:
        return as_download(service().accounts.attachment(file_id))
    except NotFound:  # whose words are for a model
        raise NotFound("That file is not here any more, or its mail has been deleted.") from None


def as_download(file: Attachment) -> Response:
    """Always of no type, so that the browser never runs it as part of this site."""
    response = send_file(
        BytesIO(file.content),
        mimetype="application/octet-stream",
        as_attachment=True,
        download_name=printable_line(file.name, MAX_NAME) or "attachment",
    )
    response.headers["Cache-Control"] = "no-store"
    return response
