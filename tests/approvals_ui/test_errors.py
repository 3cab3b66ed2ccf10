import pytest

from assistant.accounts.connecting import AccountError
from assistant.errors import Unavailable
from assistant.features.preferences import service as preferences
from assistant.features.routines import service as routines
from assistant.features.rules import service as rules
from assistant.service.reading import queries
from tests.support.inbox import dovecot  # noqa: F401
from tests.support.rig import MAIL, OWNER, TOKEN
from tests.support.showcase import app_of
from tests.support.visitor import Visitor, parsed

PREFERENCES = "/settings/preferences"


def heading(response):
    return parsed(response).findtext(".//h1")


def problem(response):
    return parsed(response).get_element_by_id("problem").text_content()


def sign_in_again(owner):
    owner.post("/sign-out")
    owner.post("/sign-in", token=TOKEN)


def failing(error):
    def fail(*_, **__):
        raise error

    return fail


@pytest.mark.parametrize(
    ("path", "words"),
    [
        ("/nowhere", "This is not here"),
        ("/threads/none", "This is not here"),
        ("/settings/rules/revoke", "There is no page at this address"),
    ],
)
def test_an_error_stands_in_the_usual_page(owner, rig, path, words):
    rig.proposal(MAIL)
    owner.post("/theme", theme="dark")
    page = parsed(owner.get(path))
    assert page.findtext(".//h1") == words
    assert page.get_element_by_id("nav").get("data-waiting") == "1"
    assert page.get("data-theme") == "dark"
    assert page.xpath("//main//a[. = 'Go to the queue']")


def test_a_stranger_gets_the_error_without_the_owners_frame(stranger):
    page = stranger.get("/nowhere")
    assert (heading(page), 'id="nav"' in page.text) == ("This is not here", False)


def test_an_error_page_leaves_a_waiting_message_for_its_page(owner):
    owner.form(PREFERENCES, "Remember").send(text="Be brief", follow=False)
    assert "Remembered." not in owner.get("/favicon.ico").text
    assert "Remembered." in owner.get(PREFERENCES).text


def test_while_the_database_is_away_the_page_says_why_and_keeps_the_text(owner, rig, monkeypatch):
    form = owner.form("/", "Ask")
    away = Unavailable("The database cannot be used.", code="database_unavailable")
    with monkeypatch.context() as patch:
        patch.setattr(rig.ledger.backend, "transaction", failing(away))
        shown, sent, lost = (
            owner.get("/requests?q=tea"),
            form.send(text="Hi <Bob>"),
            owner.get("/x"),
        )
    assert [each.status_code for each in (shown, sent, lost)] == [503, 503, 404]
    assert all('id="nav"' in each.text for each in (shown, sent, lost))
    assert parsed(shown).xpath("//a[. = 'Try again']/@href") == ["/requests?q=tea"]
    assert all(text in sent.text for text in (str(away), "Hi &lt;Bob&gt;", "reload this page"))
    assert form.send().request.path.startswith("/threads/")


def test_a_fault_in_the_frame_itself_still_gives_a_page(owner, monkeypatch):
    monkeypatch.setattr(queries, "waiting_count", failing(RuntimeError("private detail")))
    page = owner.get("/")
    assert (page.status_code, heading(page)) == (500, "Something went wrong")
    assert "private detail" not in page.text


def test_an_accounts_refusal_comes_back_on_the_form_with_a_link_to_its_settings(owner, monkeypatch):
    monkeypatch.setattr(rules, "add", failing(AccountError("It is down.", part="mailbox")))
    form = owner.form("/settings/rules/new/block", "Make the rule")
    page = form.send(name='A "b" <c>\x01', until="2027-03-01", tools=["forward_email"])
    assert (page.status_code, heading(page)) == (502, "Block actions or recipients")
    assert all(text in problem(page) for text in ("It is down.", "Mailbox settings"))
    kept = owner.form(page, "Make the rule").fields
    assert (kept["name"], kept["until"]) == ('A "b" <c>', "2027-03-01")
    assert kept.getlist("tools") == ["forward_email"]


def test_a_stale_button_is_refused_on_the_page_that_it_was_on(owner, rig):
    routine = routines.add(rig.service, "Brief me", cron="0 7 * * *")
    form = owner.form("/routines", "Pause Brief me")
    routines.delete(rig.service, routine.id)
    page = form.send()
    assert (page.status_code, heading(page)) == (404, heading(owner.get("/routines")))
    assert "routine" in problem(page)


def test_a_form_of_an_earlier_session_comes_back_filled_in_and_then_works(owner, rig):
    form = owner.form("/", "Ask")
    sign_in_again(owner)
    page = form.send(text=f"{MAIL}\r\n</textarea>é")
    assert (page.status_code, heading(page), rig.rows("requests")) == (400, "Queue", 0)
    assert "out of date" in problem(page)
    again = owner.form(page, "Ask")
    assert again.fields["text"].strip() == f"{MAIL}\n</textarea>é"
    assert again.send().request.path.startswith("/threads/")


@pytest.mark.parametrize(
    "text", ['&{"><b>x</b>}', '<!--"><b>x</b>-->', "&amp; ' \" {{ 1 }}", "\U0001f600 \u2028é"]
)
def test_text_stays_text_on_a_page_that_comes_back(owner, rig, text):
    preferences.add(rig.service, "Be brief", OWNER)
    forms = owner.form("/settings/tokens", "Make the token"), owner.form(PREFERENCES, "Save")
    preferences.delete(rig.service, preferences.every(rig.service)[0].seq)
    sign_in_again(owner)
    filled, quoted = forms[0].send(name=text), forms[1].send(text=text)
    assert owner.form(filled, "Make the token").fields["name"] == text
    assert text in problem(quoted)
    assert not parsed(filled).xpath("//b") + parsed(quoted).xpath("//b")


def test_the_text_goes_back_into_the_panel_that_it_came_from(owner, rig):
    rig.proposal(MAIL)
    form = owner.form("/", "Reject")
    sign_in_again(owner)
    page = parsed(form.send(message="Too blunt"))
    [panel] = page.xpath("//details[@open]")
    assert panel.xpath(".//input[@name='message']/@value") == ["Too blunt"]


def test_text_whose_form_is_gone_is_quoted(owner, rig):
    preference = preferences.add(rig.service, "Be brief", OWNER)
    form = owner.form(PREFERENCES, "Save")
    preferences.delete(rig.service, preference.seq)
    sign_in_again(owner)
    assert "Be very brief" in problem(form.send(text="Be very brief"))


def test_a_password_is_never_put_back(owner):
    page = parsed(owner.get("/settings/connect/mail"))
    form = owner.form("/settings/connect/mail", page.xpath("string(//main//button)").strip())
    sign_in_again(owner)
    page = form.send(password="hunter2", email="me@example.net", imap_url="imap://me:hunter2@mx")
    assert 'value="imap://mx"' in page.text
    assert (page.status_code, "me@example.net" in page.text) == (400, True)
    assert "hunter2" not in page.text


@pytest.mark.parametrize("cookie_is_gone", [False, True])
def test_a_form_outlasts_an_expired_sign_in(owner, rig, clock, cookie_is_gone):
    form = owner.form(PREFERENCES, "Remember")
    clock.pass_(days=31)
    if cookie_is_gone:
        owner.client.delete_cookie("countersign")
    page = form.send(text="Be brief")
    assert (page.status_code, heading(page), "Be brief" in page.text) == (401, "Sign in", False)
    page = owner.form(page, "Sign in").send(token="mistyped")
    page = owner.form(page, "Sign in").send(token=TOKEN)
    assert (heading(page), preferences.every(rig.service)) == ("Preferences", [])
    owner.form(page, "Remember").send()
    assert [each.text for each in preferences.every(rig.service)] == ["Be brief"]


def test_a_form_that_is_not_ours_is_not_offered_again_and_ends_no_session(app, owner, stranger):
    page = stranger.form("/sign-in", "Sign in").fields["form_page"]
    data = {"text": "Planted", "form_text": "text", "form_page": page}
    assert "Planted" not in owner.client.post("/requests", data=data).text
    for path in ("/requests", "/sign-in", "/sign-out"):
        assert "Set-Cookie" not in app.test_client().post(path, data=data).headers


def test_a_stale_sign_in_page_keeps_its_link(stranger, rig):
    form = stranger.form(f"/sign-in?code={rig.app.access.new_code()}", "Sign in")
    stranger.client.delete_cookie("countersign")
    page = form.send()
    assert "out of date" in page.text
    assert heading(stranger.form(page, "Sign in").send()) == "Queue"


def test_deleting_a_preference_from_an_old_page_spares_the_one_that_took_its_place(owner, rig):
    first = preferences.add(rig.service, "Be brief", OWNER)
    form = owner.form(PREFERENCES, "Delete Be brief")
    preferences.delete(rig.service, first.seq)
    preferences.add(rig.service, "Be brief", OWNER)
    assert "already deleted" in problem(form.send())
    assert len(preferences.every(rig.service)) == 1


def test_a_link_to_a_mail_that_is_gone_leads_to_the_search(owner):
    page = owner.get("/mail/msg_gone")
    assert (page.status_code, heading(page)) == (404, "Mail")
    assert "not in the mailbox any more" in page.text


def test_a_refused_sign_in_says_when_no_password_is_set(open_rig, dovecot):
    owner = Visitor(app_of(open_rig(imap_url=f"imap://me@127.0.0.1:{dovecot.port}")))
    owner.post("/sign-in", token=TOKEN)
    assert "No password is set. Give it under Mailbox in Settings" in owner.get("/mail").text
