from flask import Blueprint

blueprint = Blueprint("preferences", __name__)


@blueprint.get("/preferences")
def show() -> str:
    return ""
