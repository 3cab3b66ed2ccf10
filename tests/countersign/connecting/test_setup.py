from contextlib import closing
from pathlib import Path

import pytest

from assistant.errors import Refusal
from countersign.sources import load_settings
from tests.support.dav_servers import radicale  # noqa: F401
from tests.support.dovecot_server import dovecot  # noqa: F401
from tests.support.guarded_smtp import PASSWORD, GuardedSmtp, guarded  # noqa: F401
from tests.support.model_server import ModelServer, call
from tests.support.rig import at_fault

GOOD_CALL = call("list_events", start="2030-01-07", end="2030-01-09")


def test_accounts_and_a_model_are_tested_saved_and_then_pass_the_doctor(
    setup, connect, home, guarded, dovecot, radicale, model
):
    user, _ = dovecot.new_user(password=PASSWORD)
    dav = radicale.new_user()
    dav.make_calendar("Work")
    dav.make_address_book()
    model.script(calendar=[GOOD_CALL, "One event."] * 2)
    login = {"user": dav.login.user, "password": dav.login.password}
    outcomes = [
        connect("mail", **guarded.answers(imap_url=f"imap://127.0.0.1:{dovecot.port}", user=user)),
        connect("dav", caldav_url=dav.url, carddav_url=dav.url, calendar="Work", **login),
        connect("compatible", openai_base_url=model.url, model="m", password="k3y"),
    ]
    assert [check for each in outcomes for check in each.checks if not check.ok] == []
    assert [(check.part, check.ok) for check in setup.doctor()] == [
        (part, True) for part in ("settings", "mailbox", "sending", "calendar", "contacts", "model")
    ]
    assert (model.keys, guarded.offered) == (["Bearer k3y"] * 4, [])
    written = b"".join(path.read_bytes() for path in home.rglob("*") if path.is_file())
    assert [each for each in (b"hunter", b"k3y", b"w/rd") if each in written] == []


def test_nothing_is_saved_unless_every_chosen_part_works(connect, home, guarded, dovecot, keyring):
    imap_url = f"imap://127.0.0.1:{dovecot.port}"
    outcome = connect("mail", **guarded.answers(imap_url=imap_url, user="nobody"))
    assert [(each.part, each.ok) for each in outcome.checks] == [
        ("mailbox", False),
        ("sending", True),
    ]
    assert "password" in outcome.checks[0].detail
    assert "COUNTERSIGN_" not in outcome.checks[0].detail
    assert (outcome.saved, (home / "config.toml").exists(), keyring.secrets) == (False, False, {})


def test_a_calendar_that_the_server_lacks_fails_the_test(connect, radicale):
    dav = radicale.new_user()
    dav.make_calendar("Work")
    login = {"user": dav.login.user, "password": dav.login.password}
    [check] = connect("dav", "calendar", caldav_url=dav.url, calendar="Wrok", **login).checks
    assert not check.ok
    assert "Work" in check.detail


def test_saving_keeps_comments_and_a_link_and_takes_secrets_out(connect, home, guarded, tmp_path):
    real = tmp_path / "dotfiles.toml"
    real.write_text('# Mine\nundo_seconds = 9  # slow\nsmtp_password = "old"\n', "utf-8-sig")
    (home / "config.toml").symlink_to(real)
    assert connect("mail", "sending", **guarded.answers()).saved
    assert real.read_text() == (
        '# Mine\nundo_seconds = 9  # slow\nemail = "me@example.org"\n'
        f'smtp_url = "smtp://me@127.0.0.1:{guarded.port}"\n'
    )


@pytest.mark.parametrize("newline", ["\r", "\r\n"])
def test_saving_keeps_every_setting_that_could_be_read(connect, home, newline):
    (home / "config.toml").write_text("# Mine\nundo_seconds = 9\n", newline=newline)
    connect("you", buffer_minutes="5")
    settings = load_settings()[0]
    assert (settings.undo_seconds, settings.buffer_minutes) == (9, 5)


def test_an_empty_password_keeps_the_saved_one_only_for_the_same_server_and_user(connect, guarded):
    connect("mail", "sending", **guarded.answers())
    assert connect("mail", "sending", **guarded.answers(password="")).saved
    with closing(GuardedSmtp()) as other:
        for answers in (other.answers(password=""), guarded.answers(password="", user="you")):
            with at_fault("password"):
                connect("mail", "sending", **answers)
        assert other.shown == []


def test_a_saved_password_does_not_follow_a_server_that_is_changed_by_hand(
    setup, connect, guarded, monkeypatch
):
    connect("mail", "sending", **guarded.answers())
    with closing(GuardedSmtp()) as other:
        monkeypatch.setenv("COUNTERSIGN_SMTP_URL", f"smtp://me@127.0.0.1:{other.port}")
        checks = {check.part: check for check in setup.doctor()}
        assert PASSWORD not in other.shown
    assert "is for another server or user" in checks["settings"].detail
    assert not checks["sending"].ok


@pytest.mark.parametrize("config", ['openai_base_url = "no url"\n', ""])
def test_a_key_in_the_config_does_not_follow_to_another_model_server(connect, home, model, config):
    (home / "config.toml").write_text(f'model = "m"\nopenai_api_key = "k3y"\n{config}')
    model.script(calendar=[GOOD_CALL, "One event."])
    assert connect("compatible", openai_base_url=model.url, model="m").saved
    assert (model.keys, load_settings()[0].openai_api_key) == (["Bearer not-needed"] * 2, None)


def test_a_key_in_the_environment_stops_a_move_to_another_server(connect, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "k3y")
    with closing(ModelServer()) as other:
        with pytest.raises(Refusal, match="OPENAI_API_KEY is set in the environment"):
            connect("compatible", openai_base_url=other.url, model="m")
        assert other.keys == []


def test_what_is_typed_is_tested_and_what_overrides_it_is_pointed_out(setup, connect, guarded):
    Path(".env").write_text("COUNTERSIGN_SMTP_URL=smtp://127.0.0.1:1\nCOUNTERSIGN_SMTP_PASSWORD=x")
    assert connect("mail", "sending", **guarded.answers()).saved
    assert setup.overview().notes == [
        f"COUNTERSIGN_SMTP_{name} is set in {Path('.env').absolute()}, so the saved value is not "
        "used."
        for name in ("URL", "PASSWORD")
    ]
    assert "COUNTERSIGN_SMTP_URL is still set in" in setup.disconnect("sending")[0]


def test_disconnecting_forgets_the_server_and_the_secret(setup, connect, guarded, keyring):
    connect("mail", "sending", **guarded.answers())
    assert [each.part for each in setup.overview().connections if each.saved] == ["sending"]
    setup.disconnect("sending")
    assert (load_settings()[0].smtp_url, keyring.secrets) == (None, {})


def test_bad_values_can_be_mended_one_at_a_time(setup, connect, home, guarded):
    (home / "config.toml").write_text('smtp_url = 5\ntimezone = "Mars"\n')
    assert len(setup.overview().faults) == 2
    assert connect("mail", "sending", **guarded.answers()).saved
    you = setup.answers(setup.presets["you"], ())
    assert (you["email"], you["timezone"]) == ("me@example.org", "Mars")
    connect("you", **you | {"timezone": "Asia/Tokyo", "buffer_minutes": "10"})
    settings = load_settings()[0]
    assert (settings.timezone.key, settings.buffer_minutes) == ("Asia/Tokyo", 10)


@pytest.mark.parametrize("name", ["config.toml", "secrets.json"])
def test_a_file_that_cannot_be_read_is_set_aside(setup, connect, home, guarded, name):
    (home / name).write_bytes(b"\xff oops")
    [check] = setup.doctor()
    assert (check.ok, name in check.detail) == (False, True)
    notes = connect("mail", "sending", **guarded.answers()).notes
    [aside] = home.glob(f"{name}.broken-*")
    assert (aside.read_bytes(), str(aside) in " ".join(notes)) == (b"\xff oops", True)
    assert load_settings()[0].smtp_password.get_secret_value() == PASSWORD
