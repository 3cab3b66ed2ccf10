"""The routes for files."""

from flask import Response, request, url_for
from pydantic import BaseModel, Field

from approvals_ui.api import inputs
from approvals_ui.api.permissions import caller
from approvals_ui.api.routes import as_json, blueprint
from approvals_ui.schemas import requests
from approvals_ui.site import service
from approvals_ui.uploading import as_download, takes_files
from assistant.errors import Invalid
from assistant.service import uploads
from assistant.service.delegates import needs

_BYTES = {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}}
_BODY = {
    "description": f"The file's bytes, up to {uploads.MAX_FILE_BYTES:,} of them.",
    "required": True,
    "content": _BYTES,
}


class Named(BaseModel):
    name: str = Field(description="The name that it is shown and sent under.")


@blueprint.post("/files", responses={201: requests.File}, request_body=_BODY)
@takes_files
def add_file(query: Named) -> Response:
    """Add a file, for a request or a card to name"""
    if request.mimetype == "multipart/form-data":  # or the form's own lines would be the file
        raise Invalid({"body": "Send the file's bytes alone, as curl does with --data-binary."})
    if request.content_length:
        uploads.check_size(query.name, request.content_length)
    request.max_content_length = uploads.MAX_FILE_BYTES + 1
    added = uploads.add(service(), query.name, request.get_data(), caller().actor)
    return as_json(requests.File.copying(added), 201, url_for(".get_file", id=added.id))


@blueprint.get("/files/<id>", responses={200: {"description": "Its bytes.", "content": _BYTES}})
def get_file(path: inputs.ById) -> Response:
    """Download a mail's file, or one that was added"""
    return as_download(needs.file(service(), path.id, caller().actor))
