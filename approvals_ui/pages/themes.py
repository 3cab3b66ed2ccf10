"""Light or dark: as the system has it, unless this browser has chosen."""

import re
from datetime import timedelta

from flask import abort, redirect, request
from werkzeug import Response

from approvals_ui.pages.sign_in import private_blueprint
from approvals_ui.site import site

COOKIE = "countersign_theme"
THEMES = ("system", "light", "dark")
_OWN_PATH = re.compile(r"/(?!/)[^\\\x00-\x1f]*")

blueprint = private_blueprint("themes")


def theme() -> str:
    chosen = request.cookies.get(COOKIE)
    return chosen if chosen in THEMES else "system"


@blueprint.post("/theme")
def choose() -> Response:
    if request.form.get("theme") not in THEMES:
        abort(400, f"The theme must be one of: {', '.join(THEMES)}.")
    back = request.form.get("back", "").removesuffix("?")
    response = redirect(request.script_root + (back if _OWN_PATH.fullmatch(back) else "/"), 303)
    response.set_cookie(
        COOKIE,
        request.form["theme"],
        max_age=timedelta(days=400),  # the longest that browsers allow
        path=request.script_root or "/",
        secure=site().https,
        httponly=True,
        samesite="Lax",
    )
    return response
