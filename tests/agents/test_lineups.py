import re
from pathlib import Path

import pytest
from langchain_core.messages import AIMessage

from assistant.agents.models import history
from assistant.errors import Refusal
from assistant.service.requests.progress import Report
from assistant.service.requests.submit import cancel, submit
from countersign.models import build_models
from tests.support.model_server import Http, Stream
from tests.support.models import SPARE, WITH_FALLBACK, spare, spent_by, with_models  # noqa: F401
from tests.support.rig import MAIL, OWNER
from tests.support.scripts import TO_EMAIL

EMAIL_ON = '[agents.manage_email]\nmodel = "%s"\n'


def test_a_name_with_no_table_is_a_model_on_the_default_server(with_models, model):
    model.script(supervisor=[TO_EMAIL, "Done."], email=["Nothing."])
    with_models(EMAIL_ON % "small", openai_api_key="sk-default").ask("Remind Bob")
    assert [model.received[each][0]["model"] for each in ("supervisor", "email")] == [
        "first",
        "small",
    ]
    assert set(model.keys) == {"Bearer sk-default"}


@pytest.mark.parametrize(
    ("line", "key"), [("", "not-needed"), ('api_key_env = "SPARE_KEY"', "sk-spare")]
)
def test_another_server_is_shown_nothing_of_the_default_one(
    with_models, model, spare, monkeypatch, line, key
):
    monkeypatch.setenv("OPENAI_API_KEY", "secret-key")
    monkeypatch.setenv("OPENAI_ORG_ID", "secret-organisation")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: secret-pass")
    Path(".env").write_text("SPARE_KEY=sk-spare")
    model.script(supervisor=[TO_EMAIL, "Done."])
    spare.script(email=["Nothing."])
    with_models(EMAIL_ON % "spare" + SPARE + line, openai_api_key="secret-key").ask("Remind Bob")
    assert (spare.received["email"][0]["model"], spare.keys) == ("second", [f"Bearer {key}"])
    assert "secret" not in str(spare.headers[0])
    assert str(model.headers[0]).count("secret") == 3


@pytest.mark.parametrize(
    ("team", "words"),
    [
        (SPARE + 'api_key_env = "NO_SUCH_KEY"', "models.spare.api_key_env: NO_SUCH_KEY is not set"),
        (SPARE + 'api_key_env = "OPENAI_API_KEY"', "default server only"),
        (SPARE + 'api_key_env = "sk-secret"', "the name of an environment variable"),
        (SPARE + 'fallbacks = ["spare"]', "models.spare.fallbacks"),
        (SPARE + "calls_per_minute = 0", "models.spare.calls_per_minute"),
        ('[models.a]\nmodel = "m"\nbase_url = "http://me:secret@localhost"', "models.a.base_url"),
        ('[models.a]\nmodel = "m"\nprovider = "openai"\napi_key_env = "K"', "would get the key"),
        ("[models.a]", "models.a.model"),
        ('[models.default]\nmodel = "m"', "Set COUNTERSIGN_MODEL"),
    ],
)
def test_a_bad_table_stops_the_start_and_shows_no_key(with_models, team, words):
    with pytest.raises(Refusal, match=words) as refusal:
        with_models(team).app.runner()
    assert "sk-secret" not in str(refusal.value)
    assert "me:secret" not in str(refusal.value)


def test_basic_mode_calls_no_model_of_the_team(with_models, caplog):
    rig = with_models(EMAIL_ON % "spare" + SPARE, model=None)
    assert rig.proposal(MAIL).tool == "send_email"
    assert "models.unused" in caplog.messages


def test_a_fallback_answers_and_the_failure_does_not_use_up_the_calls(with_models, model, spare):
    model.script(supervisor=[Http(503), Http(503)])
    spare.script(supervisor=["Hello."])
    rig = with_models(WITH_FALLBACK, max_model_calls=1)
    request = rig.ask("Hello")
    assert request.answer == "Hello."
    calls = spent_by(rig, request).calls
    assert [(each.model, each.fallback, each.ending.failure) for each in calls] == [
        ("first", False, "is failing"),
        ("second", True, None),
    ]


def test_streamed_text_starts_again_with_the_fallback(with_models, model, spare, monkeypatch):
    heard = []
    monkeypatch.setattr(Report, "say", lambda self, text: heard.append(text))
    model.script(supervisor=[Stream("I have", b"<html>")])
    spare.script(supervisor=[Stream("Hel", "lo.")])
    with_models(WITH_FALLBACK).ask("Hello")
    assert list(dict.fromkeys(heard[heard.index("I have") :])) == ["I have", "", "Hel", "Hello."]


def test_when_all_fail_the_error_names_each_and_where_it_is_set(with_models, model, spare):
    model.script(supervisor=[Http(401)])
    spare.script(supervisor=[Http(404)])
    error = with_models(WITH_FALLBACK).ask("Hello").error
    assert re.search(
        r"first refused .*under Model in Settings.*second does not know .*spare\.base_url", error
    )


@pytest.mark.parametrize("loss", ["cancelled", "lease"])
def test_no_fallback_is_called_for_a_request_that_is_gone(with_models, model, spare, loss):
    rig = with_models(WITH_FALLBACK)
    request = submit(rig.service, "Hello", OWNER)

    def lose_it():
        if loss == "cancelled":
            cancel(rig.service, request.id, OWNER)
        else:
            with rig.ledger.write() as tx:
                rig.ledger.release_leases(tx)
        return Http(401)

    model.script(supervisor=[lose_it])
    rig.advance()
    assert not spare.received
    assert rig.request(request).error is None


def test_blocks_that_one_model_wrote_reach_another_as_plain_text():
    message = AIMessage([{"type": "reasoning", "id": "r"}, {"type": "text", "text": "Hello."}])
    history.mend(message, "first")
    assert next(history.readable_by("first", [message])) is message
    assert next(history.readable_by("second", [message])).content == "Hello."


def test_all_who_call_a_model_share_its_rate_limit(with_models, model, monkeypatch):
    app = with_models("[models.default]\ncalls_per_minute = 2").app
    models, clock = build_models(app.settings, app.team), StillTime()
    monkeypatch.setattr("langchain_core.rate_limiters.time", clock)
    monkeypatch.setattr("langchain_core.rate_limiters.asyncio", clock)
    model.script(unknown=[lambda: str(round(clock.now))] * 3)
    called_at = [models.named(name).invoke("Hello").text for name in (None, "triage", "default")]
    assert called_at == ["0", "30", "60"]


def test_triage_has_a_model_of_its_own_if_it_is_given_one(with_models):
    app = with_models('[models.triage]\nmodel = "small"\nfallbacks = ["default"]').app
    lineup = build_models(app.settings, app.team).lineup("triage")
    assert [each.model_name for each in lineup] == ["small", "first"]


class StillTime:
    """It passes only in sleep."""

    now = 0.0

    def monotonic(self):
        return self.now

    async def sleep(self, seconds):
        self.now += seconds


def test_a_compatible_server_with_no_address_is_not_taken_for_openai(open_rig):
    rig = open_rig(model="m", model_provider="compatible", openai_api_key="sk-other")
    with pytest.raises(Refusal, match="no key or no server"):
        rig.app.runner()


def test_a_login_in_ollamas_address_is_sent(open_rig, model):
    host = model.url.replace("//", "//ann:pw@").removesuffix("/v1")
    open_rig(model="m", model_provider="ollama", ollama_host=host).ask("Hello")
    assert model.keys == ["Basic YW5uOnB3"]
