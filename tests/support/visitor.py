import re
import secrets

import lxml.html
from werkzeug.datastructures import MultiDict


def parsed(response):
    return lxml.html.fromstring(response.text, base_url=response.request.path)


def words(element):
    """What it reads as, on one line."""
    return " ".join(element.text_content().split())


class Form:
    """A form as a browser would send it when `button` is pressed."""

    def __init__(self, client, button):
        form = next(button.iterancestors("form"))
        self.client = client
        self.action = button.get("formaction") or form.action or form.base_url
        self.fields = MultiDict(form.form_values())
        if button.get("name"):
            self.fields.add(button.get("name"), button.get("value"))

    def send(self, *, follow=True, client=None, **typed):
        """What is typed stays in the form, as it does in a browser."""
        for name, value in typed.items():
            self.fields.setlist(name, value if isinstance(value, list) else [value])
        client = client or self.client
        return client.post(self.action, data=self.fields.copy(), follow_redirects=follow)


class Visitor:
    """A client with a cookie, which sends the CSRF token as a form would."""

    def __init__(self, app):
        self.client = app.test_client()

    def get(self, path):
        return self.client.get(path, follow_redirects=True)

    def post(self, path, **fields):
        """Each call is a new form, from no page in particular."""
        token = re.search(r'name="csrf_token" value="(.+?)"', self.get("/").text)[1]
        data = {"csrf_token": token, "form_key": secrets.token_hex(), **fields}
        return self.client.post(path, data=data, follow_redirects=True)

    def form(self, page, button):
        """The form of the first button that reads so. `page` is a path or a response."""
        shown = parsed(self.get(page) if isinstance(page, str) else page)
        found = shown.xpath("//button[normalize-space() = $x]", x=button)
        assert found, f"No button reads {button!r}."
        return Form(self.client, found[0])

    @property
    def signed_in(self):
        return self.client.get("/").status_code == 200
