"""The mail behind a card, by itself. It is all that a delegate's pages show of the mailbox."""

from flask import Response, abort, render_template, url_for

from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.sanitising import letter
from approvals_ui.site import service
from assistant.accounts.mail import Attachment, Message, quoting
from assistant.errors import NotFound
from assistant.service.delegates import needs

blueprint = private_blueprint("originals")


@blueprint.get("/originals/<message_id>")
def show(message_id: str) -> str:
    found = _read(message_id)
    numbers = {each.content_id: number for number, each in enumerate(found.pictures)}

    def address(picture: Attachment) -> str:
        return url_for(".picture", message_id=message_id, number=numbers[picture.content_id])

    whole = [quoting.Passage(found.text, repeated=False)]
    html = letter(found, address)
    return render_template("original.html", message=found, html=html, passages=whole)


@blueprint.get("/originals/<message_id>/pictures/<int:number>")
def picture(message_id: str, number: int) -> Response:
    pictures = _read(message_id).pictures
    if number >= len(pictures):
        abort(404)
    return Response(pictures[number].content, mimetype=pictures[number].content_type)


def _read(message_id: str) -> Message:
    try:
        return needs.mail(service(), message_id)
    except NotFound:  # whose words may be for a model
        raise NotFound("No card of yours is about this mail, or it has been deleted.") from None
