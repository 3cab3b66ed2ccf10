from flask import Blueprint

blueprint = Blueprint("triage", __name__)


@blueprint.get("/triage")
def show() -> str:
    return ""
