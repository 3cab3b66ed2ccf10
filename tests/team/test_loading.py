import json

import pytest
from typer.testing import CliRunner

from assistant.errors import Refusal
from assistant.team.loading import load_team
from countersign.cli import app
from tests.support.rig import refused
from tests.support.teams import agent

A, B = agent("a"), agent("b")
LOCAL = '[models.local]\nmodel = "small"\n'


@pytest.fixture
def file(tmp_path):
    (tmp_path / "home").mkdir()
    return tmp_path / "home" / "team.toml"


@pytest.mark.parametrize(
    ("text", "key", "fix"),
    [
        (agent("a", tools=["send_emial"]), "agents.a.tools", "Did you mean 'send_email'?"),
        (agent("a", tools=["b"]) + B, "agents.a.tools", "List it under members."),
        (agent("a", tools="calculate"), "agents.a.tools", "Write a list"),
        (agent("a", tools=[1]), "agents.a.tools", "Write text in quotes."),
        (agent("a", tool=["calculate"]), "agents.a.tool", "Did you mean tools?"),
        (agent("a", members=["bb"]) + B, "agents.a.members", "Did you mean b?"),
        (agent("a", handoffs=["nobody"]), "agents.a.handoffs", "Choose from: schedule_event"),
        (agent("a", members=["a"]), "agents.a.members", "lists itself"),
        (agent("a", steps=["supervisor"]), "agents.a.steps", "Leave it out."),
        (agent("a", members=["b"]) + agent("b", steps=["a"]), "agents.a.members", "a > b > a"),
        (agent("a", prompt=None), "agents.a.prompt", "Write the agent's instructions."),
        (agent("a", description=" "), "agents.a.description", "what the agent is for"),
        (agent("a", sees="all"), "agents.a.sees", "'conversation' or 'task'"),
        (agent("a", forward="yes"), "agents.a.forward", "true or false"),
        (agent("a", steps=["b"], tools=["calculate"]) + B, "agents.a.tools", "one of the steps"),
        (agent("a", steps=["b"], members=["manage_email"]) + B, "agents.a.members", "never run"),
        (agent("a", steps=["b"]) + agent("b", handoffs=["a"]), "agents.a.steps", "of handoffs"),
        (agent("a", sees="task") + agent("b", handoffs=["a"]), "agents.a.sees", "Leave this out."),
        ('[agents.supervisor]\nsteps = ["a"]\n' + A, "agents.supervisor.steps", "of their own"),
        (agent("send_email"), "agents.send_email", "Give the agent another."),
        (agent("files__read"), "agents.files__read", "Give the agent another."),
        (agent('"my agent"'), "agents.my agent", "ASCII letters"),
        ("[agent.a]", "agent", "Did you mean agents?"),
        ("[[agents]]", "agents", "[agents.NAME]"),
        ('[agents]\na = "b"', "agents.a", "[agents.a]"),
        ('[models.m]\nmodle = "x"', "models.m.modle", "Did you mean model?"),
        (A + 'model = "locl"\n' + LOCAL, "agents.a.model", "Did you mean local?"),
        (A + 'model = "LOCAL"\n' + LOCAL, "agents.a.model", "Did you mean local?"),
        (LOCAL + '[models.default]\nfallbacks = ["locall"]', "models.default.fallbacks", "local?"),
    ],
)
def test_a_fault_is_named_with_the_file_the_key_and_the_fix(file, text, key, fix):
    file.write_text(text)
    with pytest.raises(Refusal) as refusal:
        load_team(file.parent)
    assert str(refusal.value).startswith(f"{file}: {key}: ")
    assert fix in str(refusal.value)


@pytest.mark.parametrize(
    ("content", "cause"), [(b"\n[agents.a", "end of document"), (A.encode("utf-16"), "utf-8")]
)
def test_a_file_that_is_not_toml_stops_the_start(file, open_rig, content, cause):
    file.write_bytes(content)
    with refused("bad_team") as caught:
        open_rig()
    caught.match(f"team.toml .*{cause}")


def test_a_fault_in_the_toml_is_named_by_its_key(file):
    file.write_text('[agents.a]\ndescription = "A"\nprompt = “Hush”\n[agents.b]')
    with refused("bad_team") as caught:
        load_team(file.parent)
    caught.match("agents.a.prompt .*line 3.*straight quotes")


def test_every_fault_is_reported_at_once(file):
    file.write_text(agent("a", tools=["x"], members=["y"]) + agent("b", prompt=None))
    with pytest.raises(Refusal) as refusal:
        load_team(file.parent)
    assert len(str(refusal.value).splitlines()) == 3


def test_a_file_from_a_windows_editor_is_read(file):
    file.write_bytes(A.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_team(file.parent).members("supervisor")[-1] == "a"


def test_the_command_draws_the_team(file):
    file.write_text(
        agent("flow", steps=["end", "end"], forward=True) + agent("end", handoffs=["manage_email"])
    )

    def run(*options):
        return CliRunner().invoke(app, ["team", *options], catch_exceptions=False).stdout

    assert run().endswith(
        "└─ flow\n"
        "   │ forwarded: word for word\n"
        "   ├─ 1. end\n"
        "   │    hands off to: manage_email\n"
        "   └─ 2. end (as above)\n"
    )
    lines = {line.strip() for line in run("--mermaid").splitlines()}
    assert {'a4["end"]', "a0 --> a3", "a3 -->|step 2| a4", "a4 -.->|handoff| a2"} <= lines
    members = json.loads(run("--json"))["agents"]["supervisor"]["members"]
    assert members == ["schedule_event", "manage_email", "flow"]
