"""Bringing a form that was not carried out back on its page, with what was typed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from urllib.parse import unquote, urlsplit

import lxml.html
from flask import Flask, current_app, g, get_template_attribute, make_response, request, session
from itsdangerous import BadData, URLSafeSerializer
from lxml.html import HtmlElement
from werkzeug.datastructures import MultiDict
from werkzeug.exceptions import HTTPException

from approvals_ui.connecting import without_login
from approvals_ui.sealing import digest, seal, unseal
from assistant.errors import Refusal

# What the macros add to a form.
_BOOKKEEPING = ("csrf_token", "form_key", "form_page", "form_text", "form_server")


@dataclass(frozen=True)
class SentForm:
    """A form from one of our pages. Another site cannot make one, as the page is signed.

    It is never given to another person than the one to whom the page was shown.
    """

    person: str
    page: str
    action: str
    fields: MultiDict[str, str]
    had_files: bool = False

    @classmethod
    def of_request(cls) -> "SentForm | None":
        shown = _posted_page() if request.method == "POST" else None
        if not shown:
            return None
        fields = MultiDict(request.form)
        for name in fields.getlist("form_server"):  # an address may have been typed with a password
            fields[name] = without_login(fields.get(name, ""))
        action = request.script_root + request.path
        return cls(*shown, action, fields, any(request.files.values()))

    @classmethod
    def unsealed(cls, sealed: str) -> "SentForm | None":
        kept = unseal(sealed, digest("kept form"))
        if not kept or _is_anothers(kept["person"]):
            return None
        return replace(cls(**kept), fields=MultiDict(kept["fields"]))

    def sealed(self) -> str:
        kept = vars(self) | {"fields": list(self.fields.items(multi=True))}
        return seal(kept, digest("kept form"))

    @property
    def texts(self) -> list[str]:
        """What the person wrote into text fields. A password is in none."""
        return [
            text
            for name in self.fields.getlist("form_text")
            if (text := self.fields.get(name, "")).strip()
            and text != self.fields.get(f"original.{name}")
        ]

    def back_on_its_page(self, message: str, part: str | None = None) -> str | None:
        """The page as it is now, with the message on top. None if it cannot be shown any more."""
        if (html := _shown_at(self.page)) is None:
            return None
        page = lxml.html.document_fromstring(html)
        form = next((form for form in page.forms if self._came_from(form)), None)
        if form is not None:
            self._fill(form)
        if self.had_files:
            message += " Choose your files again: a page cannot put them back."
        return _with_notice(page, message, part, self.texts if form is None else [])

    def _came_from(self, form: HtmlElement) -> bool:
        """A form whose hidden fields differ is about something else, such as a later revision."""
        own = form.get("action", request.script_root + self.page)
        actions = [own, *form.xpath(".//@formaction")]
        if self.action not in (unquote(urlsplit(action).path) for action in actions):
            return False
        controls = list(_controls(form))
        return all(
            any(_could_send(control, name, value) for control in controls)
            for name, value in self.fields.items(multi=True)
            if name not in _BOOKKEEPING
        )

    def _fill(self, form: HtmlElement) -> None:
        for control in _controls(form):
            sent, kind = self.fields.getlist(control.get("name")), _kind(control)
            if kind in ("checkbox", "radio"):
                _switch(control, "checked", on=control.get("value", "on") in sent)
            elif kind == "select":
                for option in control.iter("option"):
                    _switch(option, "selected", on=option.get("value", option.text) in sent)
            elif sent and kind not in ("hidden", "password", "file", "button"):
                _type_into(control, sent[0])
        for panel in form.iterancestors("details"):
            panel.set("open", "")


def install(app: Flask) -> None:
    app.jinja_env.globals.update(this_page=_this_page, form_page=_signed_page)


def with_notice(html: str, message: str) -> str:
    return _with_notice(lxml.html.document_fromstring(html), message, None, [])


def _with_notice(page: HtmlElement, message: str, part: str | None, texts: list[str]) -> str:
    notice = get_template_attribute("problem.html", "notice")(message, part, texts)
    page.find(".//main").insert(0, lxml.html.fragment_fromstring(str(notice)))
    for reload in page.xpath("//meta[@http-equiv='refresh']"):
        reload.drop_tree()  # it would take the notice away unread
    html: str = lxml.html.tostring(page, encoding="unicode", doctype="<!doctype html>")
    return html


def _this_page() -> str:
    """The answer to a form stands in for the page that the form was on."""
    if request.method == "POST":
        return shown[1] if (shown := _posted_page()) else "/"
    return f"{request.path}?{request.query_string.decode('latin-1')}".removesuffix("?")


def _signed_page() -> str:
    """Only for a person who is signed in. A stranger could have another site's form carry it."""
    return _signer().dumps([g.visitor.name, _this_page()]) if g.get("visitor") else ""


def _posted_page() -> tuple[str, str] | None:
    """To whom the form was shown, and on which page."""
    try:
        person, page = _signer().loads(request.form.get("form_page", ""))
    except (BadData, HTTPException):  # the form may be too large to read
        return None
    return None if _is_anothers(person) else (person, page)


def _is_anothers(person: str) -> bool:
    return bool(g.get("visitor")) and g.visitor.name != person


def _signer() -> URLSafeSerializer:
    return URLSafeSerializer(current_app.config["SECRET_KEY"], salt="page of a form")


def _shown_at(page: str) -> str | None:
    """What a GET would show, with this request's session."""
    path, _, query = page.partition("?")
    environ = request.environ | {
        "REQUEST_METHOD": "GET",
        "PATH_INFO": path.encode().decode("latin-1"),
        "QUERY_STRING": query,
        "CONTENT_LENGTH": "0",
        "wsgi.input": BytesIO(),
    }
    held = dict(session)
    with current_app.request_context(environ):
        session.clear()
        session.update(held)
        try:
            shown = make_response(
                current_app.preprocess_request() or current_app.dispatch_request()
            )
        except (Refusal, HTTPException):
            return None
        held = dict(session)
    if shown.location or shown.mimetype != "text/html":
        return None
    session.clear()
    session.update(held)
    return shown.get_data(as_text=True)


def _controls(form: HtmlElement) -> Iterator[HtmlElement]:
    yield from form.xpath("(.//input | .//textarea | .//select | .//button)[@name][not(@form)]")
    if form.get("id"):
        yield from form.xpath("//*[@form = $id][@name]", id=form.get("id"))


def _kind(control: HtmlElement) -> str:
    return str(control.get("type", "text") if control.tag == "input" else control.tag)


def _could_send(control: HtmlElement, name: str, value: str) -> bool:
    fixed = _kind(control) in ("hidden", "button")
    same = control.get("value", "").splitlines() == value.splitlines()
    return bool(control.get("name") == name and (same or not fixed))


def _switch(element: HtmlElement, attribute: str, *, on: bool) -> None:
    element.attrib.pop(attribute, None)
    if on:
        element.set(attribute, "")


def _type_into(control: HtmlElement, text: str) -> None:
    # lxml takes no control characters, and a browser drops a text area's first line break.
    text = "".join(each for each in text if each in "\t\n" or not _is_control(each))
    if control.tag == "textarea":
        control.text = f"\n{text}"
    else:
        control.set("value", text)


def _is_control(character: str) -> bool:
    return character < " " or character in "\ufffe\uffff"
