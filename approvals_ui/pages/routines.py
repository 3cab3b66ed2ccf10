from flask import Blueprint

blueprint = Blueprint("routines", __name__)


@blueprint.get("/routines")
def show() -> str:
    return ""
