from io import BytesIO

import pytest

from approvals_ui.app import MAX_BODY_BYTES
from assistant.service import uploads
from assistant.service.reading import queries
from tests.support.inbox import deliver, received
from tests.support.rig import TOKEN
from tests.support.rules_and_tokens import add_token, client_for
from tests.support.visitor import parsed

FILES, REQUESTS = "/api/v1/files", "/api/v1/requests"
LARGE = b"x" * (MAX_BODY_BYTES + 1)


def add(client, name="notes.txt", content=b"Notes", **options):
    return client.post(FILES, query_string={"name": name}, data=content, **options)


def ask(client, *file_ids, **options):
    return client.post(REQUESTS, json={"text": "Hello", "files": file_ids}, **options)


def chosen(**files):
    return [(BytesIO(content), name) for name, content in files.items()]


def asked(rig):
    found = queries.requests(rig.service).items
    return [(each.text.strip(), [file.name for file in each.files]) for each in found]


@pytest.fixture
def mails_file(rig):
    message_id = deliver(rig, received(attachments=[("pay.csv", "text/csv", b"1,2")]))
    return rig.service.accounts.mailbox.read(message_id).attachments[0].id


@pytest.mark.parametrize("label", [None, "application/json", "application/x-www-form-urlencoded"])
def test_the_body_is_the_file_however_it_is_labelled(api, label):
    added = add(api, "Übersicht 1.json", b"{a=" + LARGE, content_type=label)
    assert added.status_code == 201
    assert added.json == {
        "id": added.json["id"],
        "name": "Übersicht 1.json",
        "size": len(LARGE) + 3,
    }
    assert api.get(added.location).data == b"{a=" + LARGE
    assert ask(api, added.json["id"]).json["files"] == [added.json]


def test_the_api_takes_25_mb_and_names_what_is_wrong_with_a_file(api):
    assert add(api, content=bytes(25 * 2**20)).status_code == 201
    over = add(api, content=bytes(26 * 2**20))
    assert (over.status_code, over.json["code"]) == (413, "too_large")
    assert "26 MB, and the limit for a file is 25 MB" in over.json["detail"]
    assert list(api.post(FILES, data=b"x").json["errors"]) == ["name"]
    assert "empty" in add(api, content=b"").json["detail"]
    assert "--data-binary" in add(api, content={"file": chosen(a=b"x")}).json["detail"]
    for unknown in ("file_" + "0" * 20, "msg_0.1", "/etc/passwd", "", "\x00\ud800"):
        assert list(ask(api, unknown).json["errors"]) == ["files"]
    assert "up to 20" in ask(api, *map(str, range(21))).json["detail"]


def test_an_idempotency_key_covers_the_files(api):
    def post(*contents):
        ids = [add(api, content=each).json["id"] for each in contents]
        return ask(api, *ids, headers={"Idempotency-Key": "one"}).json

    assert post(b"a")["id"] == post(b"a")["id"]
    assert post(b"b")["code"] == post()["code"] == "key_reused"


def test_a_token_uses_only_its_own_files_and_a_mails_only_if_it_may_read(app, api, rig, mails_file):
    blind = client_for(app, add_token(rig, "blind", ["submit"])[1])
    reader = client_for(app, add_token(rig, "reader", ["submit", "read"])[1])
    owners, own = add(api).json["id"], add(blind).json["id"]
    assert ask(blind, own).json["files"] == [{"id": own, "name": "notes.txt", "size": 5}]
    for client, file_id in [(blind, owners), (blind, mails_file), (reader, owners), (reader, own)]:
        assert ask(client, file_id).status_code == 422
        assert client.get(f"{FILES}/{file_id}").status_code in (403, 404)
    assert ask(reader, mails_file).json["files"][0]["name"] == "pay.csv"
    assert reader.get(f"{FILES}/{mails_file}").data == b"1,2"
    assert ask(api, own).status_code == 202


def test_the_ask_box_takes_files_once_and_the_thread_offers_them_as_downloads(owner, rig):
    form, script = owner.form("/", "Ask"), b"<script>alert(1)</script>"
    for _ in range(2):
        page = form.send(text="Hello", chosen=chosen(**{"<b>.html": script, "big.bin": LARGE}))
    assert asked(rig) == [("Hello", ["<b>.html", "big.bin"])]
    link, _ = parsed(page).xpath("//*[@class='said']//a")
    download = owner.get(link.get("href"))
    assert (link.text_content(), download.data) == ("<b>.html", script)
    assert download.mimetype == "application/octet-stream"
    assert download.headers["Content-Disposition"].startswith("attachment")

    owner.form(page, "Ask").send(text="And this", chosen=chosen(more=b"x"))
    owner.form(page, "Ask").send(text="No file", chosen=chosen(**{"": b""}))
    assert asked(rig)[:2] == [("No file", []), ("And this", ["more"])]


def test_a_refused_file_costs_neither_the_text_nor_the_other_files(owner, rig, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_FILE_BYTES", 2048)
    page = owner.form("/", "Ask").send(text="My words", chosen=chosen(film=LARGE, small=b"x"))
    assert (page.status_code, asked(rig)) == (413, [])
    assert "film has 2 MB, and the limit for a file is 2 KB" in page.text
    owner.form(page, "Ask").send()
    assert asked(rig) == [("My words", ["small"])]


def test_only_the_owner_may_send_a_large_form_and_only_one_that_takes_files(owner, stranger, rig):
    refused = stranger.post("/requests", text="Hello", chosen=chosen(a=LARGE))
    assert (refused.status_code, "signed out" in refused.text) == (401, True)
    other = owner.post("/settings/preferences", text="Be brief", chosen=chosen(a=LARGE))
    assert other.status_code == 413
    forged = owner.form("/", "Ask").send(text="Hello", csrf_token="x", chosen=chosen(a=LARGE))
    assert (forged.status_code, rig.rows("uploads"), asked(rig)) == (400, 0, [])


def test_a_form_that_comes_back_without_its_files_says_so(owner):
    form = owner.form("/", "Ask")
    owner.post("/sign-out")
    sign_in = form.send(text="My words", chosen=chosen(a=b"x"))
    page = owner.form(sign_in, "Sign in").send(token=TOKEN)
    assert "My words</textarea>" in page.text
    assert "Choose your files again" in page.text
