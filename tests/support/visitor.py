import re


class Visitor:
    """A client with a cookie, which sends the CSRF token as a form would."""

    def __init__(self, app):
        self.client = app.test_client()

    def get(self, path):
        return self.client.get(path, follow_redirects=True)

    def post(self, path, **fields):
        token = re.search(r'name="csrf_token" value="(.+?)"', self.get("/").text)[1]
        return self.client.post(path, data={"csrf_token": token, **fields}, follow_redirects=True)

    @property
    def signed_in(self):
        return self.client.get("/").status_code == 200
