"""Setting channels, and what goes through them."""

import json

import pytest
from typer.testing import CliRunner

from assistant.errors import Refusal
from assistant.notify import channels
from assistant.notify.wording import inert
from countersign.cli import app
from countersign.sources import load_settings
from tests.support.receiver import SECRET, rounds
from tests.support.rig import MAIL, refused
from tests.support.scripts import TO_EMAIL, mail


def test_content_goes_only_to_the_channel_that_opted_in(notifying, receiver, smtp):
    by_mail = f"mailto://127.0.0.1:{smtp.port}?smtp=127.0.0.1&from=cs@example.org&to=me@example.org"
    rig = notifying(notify_urls=by_mail, notify_urls_with_content=receiver.ntfy_url)
    action = rig.proposal(MAIL)
    rounds(rig)
    [post], [letter] = receiver.posts, smtp.mails
    bare = f"Mail\nhttp://127.0.0.1:8765/actions/{action.id}"
    assert (letter["Subject"], letter.get_content().strip()) == (post["title"], bare)
    assert (post["topic"], post["message"].startswith(bare)) == (SECRET, True)
    assert "Hi" in post["message"].removeprefix(bare)


def test_content_is_bounded_and_inert(notifying, receiver, model):
    settings = {"notify_urls_with_content": receiver.url, "openai_base_url": model.url}
    rig = notifying(model="scripted", **settings)
    calls = [mail(subject=f"@everyone {n} {'long ' * 35}") for n in range(7)]
    model.script(supervisor=[TO_EMAIL], email=[calls])
    rig.ask("Write to bob@example.com")
    rounds(rig)
    [post] = receiver.posts
    kinds, _link, *headlines, rest = post["message"].splitlines()
    assert (kinds, rest, [len(line) for line in headlines]) == ("Mail (7)", "and 2 more", [122] * 5)
    assert "@" not in post["message"]


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        ("<!channel> <b>now</b>", "<"),
        ("**a** _b_ `c` ~d~ ||e|| [f](g) #h &lt; \\n", "*_`~|[]#&\\"),
        ("https://example.org/a.png /start", ":/."),
        ("one\r\ntwo\u2028three\u202e\x1b\ud800", "\r\n\u2028\u202e\x1b\ud800"),
        (":fire:now", ":"),
    ],
)
def test_other_peoples_words_lose_their_markup(text, sign):
    assert not set(inert(text)) & set(sign)


def test_ordinary_words_stay_as_they_are():
    words = "Re: Zoë's review (2), 14:00-15:00. 明天见!"
    assert inert(words) == words


def test_a_service_that_never_finishes_is_given_up_on(receiver, monkeypatch):
    monkeypatch.setattr(channels, "DEADLINE_SECONDS", 0.1)
    receiver.dripping = True
    with refused("unavailable"):
        channels.AppriseChannel(receiver.url, "first", content=False).send("Title", "Body")


@pytest.mark.parametrize("between", [" ", ",", ", ", "\n"])
def test_urls_are_parted_but_not_at_their_own_commas(monkeypatch, between):
    urls = ["ntfy://127.0.0.1/a?mode=private&tags=x,y", "json://127.0.0.1/b"]
    monkeypatch.setenv("COUNTERSIGN_NOTIFY_URLS", between.join(urls))
    settings, _ = load_settings()
    assert [url.get_secret_value() for url in settings.notify_urls] == urls
    assert urls[1] not in repr(settings)


@pytest.mark.parametrize(
    ("url", "scheme"),
    [
        (f"tgram://{SECRET}", "tgram://"),
        (f"pigeon://{SECRET}", "pigeon://"),
        (f"json://[{SECRET}", "json://"),
        (SECRET, "no scheme"),
    ],
)
def test_a_bad_url_stops_the_start_and_is_not_repeated(monkeypatch, caplog, url, scheme):
    monkeypatch.setenv("COUNTERSIGN_NOTIFY_URLS", f"json://127.0.0.1/fine {url}")
    with pytest.raises(Refusal, match=rf"COUNTERSIGN_NOTIFY_URLS .* URL 2 \({scheme}\)") as refusal:
        load_settings()
    assert SECRET not in str(refusal.value) + caplog.text


def test_the_doctor_sends_only_when_asked(monkeypatch, receiver):
    def doctor(*options):
        result = CliRunner().invoke(app, ["doctor", "--json", *options])
        check = json.loads(result.stdout)["checks"][-1]
        assert "URL 1 (json://)" in check["detail"]
        assert SECRET not in result.output
        return result.exit_code, len(receiver.posts)

    monkeypatch.setenv("COUNTERSIGN_NOTIFY_URLS", receiver.url)
    assert [doctor(), doctor("--notify")] == [(0, 0), (0, 1)]
    receiver.status = 403
    assert doctor("--notify") == (1, 2)


def test_the_doctor_tests_the_channel_of_a_delegate_until_they_are_revoked(receiver, tmp_path):
    def run(line):
        return CliRunner().invoke(app, line)

    assert run("doctor --notify").exit_code == 0
    assert not (tmp_path / "home" / "countersign.db").exists()
    run(f"delegates add Pat --decide mail --notify {receiver.url}")
    receiver.status = 403
    failed = run("doctor --notify")
    assert (failed.exit_code, "delegate Pat" in failed.output) == (1, True)
    assert SECRET not in failed.output
    run("delegates revoke Pat")
    assert (run("doctor --notify").exit_code, len(receiver.posts)) == (0, 1)
