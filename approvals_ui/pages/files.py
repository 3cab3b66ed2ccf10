"""Downloading a file: a mail's, or one that was added."""

from flask import Response

from approvals_ui.pages.sign_in import actor, private_blueprint
from approvals_ui.site import service
from approvals_ui.uploading import as_download
from assistant.errors import NotFound
from assistant.service.delegates import needs

blueprint = private_blueprint("files")


@blueprint.get("/files/<file_id>")
def download(file_id: str) -> Response:
    try:
        return as_download(needs.file(service(), file_id, actor()))
    except NotFound:  # whose words are for a model
        raise NotFound("That file is not here any more, or its mail has been deleted.") from None
