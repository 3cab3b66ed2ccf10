import socket
import sys

import pytest
from pydantic import ValidationError

from assistant.accounts.connecting import Unreachable
from assistant.accounts.tools import Endpoint
from assistant.accounts.tools.mcp_client import REST_SECONDS, McpClient, Remote
from assistant.team.tables import McpServer, Search
from assistant.team.tool_names import fault_in
from countersign.tools import survey
from tests.support.rig import refused


@pytest.mark.parametrize(
    ("name", "fix"),
    [
        ("calculator", "Did you mean 'calculate'?"),
        ("zzz", "The tools are: "),
        ("web_search", "Add a [search] table"),
        ("file.*", "Did you mean 'files'?"),
        ("git.*", "Add an [mcp.git] table"),
        ("files", 'Write "files.*"'),
        ("files.read_*", 'Write "files.*"'),
        ("a__b.*", "Rename the server"),
    ],
)
def test_a_wrong_tool_name_gets_its_fix(name, fix):
    assert fix in fault_in(name, dict.fromkeys(["files", "a__b"], McpServer(command="x")), None)


@pytest.mark.parametrize(
    ("table", "keys", "fix"),
    [
        (McpServer, {}, "either command"),
        (McpServer, {"command": "x", "api_key_env": "KEY"}, "does not go with command"),
        (McpServer, {"url": "http://me:secret@127.0.0.1/"}, "with api_key_env"),
        (McpServer, {"url": "server.py"}, "Write it as https"),
        (McpServer, {"command": "x", "pass_env": ["ghp_abc"]}, "not the secret"),
        (McpServer, {"command": "x", "read_only": ["*"]}, "Name each one"),
        (Search, {"provider": "searxng"}, "needs its address"),
        (Search, {"provider": "tavily"}, "needs a key"),
    ],
)
def test_a_wrong_table_gets_its_fix(table, keys, fix):
    with pytest.raises(ValidationError, match=fix):
        table(**keys)


def test_the_survey_says_what_needs_approval_and_what_is_wrong(equipped, notes):
    rig = equipped(
        ["notes.look_up", "notes.save", "notes.run_cod"],
        notes.table("notes", 'read_only = ["look_up"]'),
        notes.table("locked", 'api_key_env = "NO_SUCH_KEY"'),
        '[mcp.gone]\ncommand = "./no-such-program"',
    )
    lines = survey(rig.app.team, rig.home)
    assert lines[0].endswith("not trusted with private data; its results are private")
    assert lines[1:5] == [
        "  read-only: look_up",
        "  needs approval: save",
        "  given to no agent: hang, refuse, run_code",
        "  ! It has no tool 'run_cod'. Did you mean 'run_code'?",
    ]
    assert "needs the variable NO_SUCH_KEY" in lines[6]
    assert "gone cannot be started" in lines[8]


def test_a_key_comes_from_the_dotenv_file_too(equipped, notes, tmp_path):
    (tmp_path / ".env").write_text("NOTES_KEY=from-the-file")
    survey(equipped([], notes.table("notes", 'api_key_env = "NOTES_KEY"')).app.team, tmp_path)
    assert b"Bearer from-the-file" in notes.keys


def test_without_the_extra_a_server_names_it(equipped, notes, monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    with refused("not_set_up") as caught:
        equipped(["notes.*"], notes.table("notes")).service.accounts.mcp["notes"].tools()
    caught.match("EXTRAS=mcp")


def test_a_silent_server_is_left_alone_for_a_while(caplog):
    now = [0]
    with socket.create_server(("127.0.0.1", 0)) as silent:
        target = Remote(f"http://127.0.0.1:{silent.getsockname()[1]}/mcp", {})
        endpoint = Endpoint("It", "here", "", False, 1, {})
        client = McpClient(endpoint, target, frozenset(), 0.05, lambda: now[0])
        for now[0], tries in ((0, 1), (REST_SECONDS - 1, 1), (REST_SECONDS, 2)):
            with pytest.raises(Unreachable, match="raise its connect_timeout"):
                client.tools()
            assert caplog.messages.count("mcp.unreachable") == tries
