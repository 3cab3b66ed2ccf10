from flask import Blueprint

blueprint = Blueprint("follow_ups", __name__)


@blueprint.get("/follow-ups")
def show() -> str:
    return ""
