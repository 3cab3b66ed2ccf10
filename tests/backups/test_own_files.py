import json
import os
import tomllib

import pytest

from assistant.team.tables import LEFT_OUT
from countersign.backups.redaction import Redaction
from countersign.connecting.vault import Vault
from tests.support.archives import rewritten

SKILL = "---\nname: decline\ndescription: How to say no.\n---\nKey: be brief. Müller's token: no.\n"
CONFIG = """\
# Mine
email = "sam@example.org"
timezone = "Europe/Berlin"  # since the move
aliases = ["sam@example.net"]
buffer_minutes = 10
"""
CLERK = """\
# My clerk
[agents.clerk]
description = "Keeps notes, also on #tags = labels."
prompt = '''You are the clerk. # Really = yes'''
tools = ["notes.*"]
"""
TEAM = f"""{CLERK}
[mcp.notes]
command = "./bin/notes"
args = [
    "--port", "8080",
    "--data=notebook",
]
"""
SENDING = 'smtp_url = "smtps://sam%40example.org@smtp.example.invalid"\n'
SEARCH = (
    '[search]\nprovider = "searxng"\nurl = "https://search.invalid"\napi_key_env = "SEARCH_KEY"\n'
)


def test_all_that_the_person_made_comes_back_in_a_new_home(old, new):
    files = {
        "config.toml": CONFIG,
        "team.toml": TEAM,
        "bin/notes": "#!/bin/sh\n",
        "notebook/trips.md": "Lisbon",
        "skills/decline/SKILL.md": SKILL,
        "skills/decline/references/recruiters.md": "No, thank you.",
        "contacts/bob.vcf": "BEGIN:VCARD\nVERSION:3.0\nFN:Bob\nEND:VCARD\n",
    }
    old.write(files)
    (old.path / "bin/notes").chmod(0o755)
    for folder in (empty := ("calendar/Work", "mail/.Receipts/cur")):
        (old.path / folder).mkdir(parents=True)
    old.run("rules", "add", "block", "No forwarding", "--tool", "forward_email")
    old.run("preferences", "add", "Sign as Sam")
    old.run("routines", "add", "Brief me", "--cron", "0 7 * * *")

    assert new.restore(old.backup()) == ""
    assert {name: new.read(name) for name in files} == files
    assert all((new.path / folder).is_dir() for folder in empty)
    assert os.access(new.path / "bin/notes", os.X_OK)
    for listed in ("rules", "preferences"):
        assert new.run(listed, "list").stdout == old.run(listed, "list").stdout
    assert "Brief me" in new.run("routines", "list").stdout


def test_no_secret_enters_a_backup_and_a_restore_names_each(old, new, members, tmp_path):
    (tmp_path / ".env").write_text("ANTHROPIC_API_KEY=hush-dotenv\nSEARCH_KEY=hush-search\n")
    old.write(
        {
            "config.toml": """
                # smtp_password = "hush-comment"
                # notify_urls = ["ntfy://hush"]
                smtp_url = "smtps://sam%40example.org:hush%2Furl@smtp.example.invalid"
                imap_url = "imaps://sam@imap.example.invalid"
                caldav_url = "https://sam@dav.example.invalid/sam"
                caldav_password = "hush-written"
                notify_urls = ["ntfy://hush-topic"]
                openai_base_url = "https://proxy:hush-proxy@model.invalid/v1?key=hush-query"
                token = "hush-owner"
                broker_url = "redis://:hush-redis@redis.invalid"
            """,
            "team.toml": f"""{CLERK}{SEARCH}
                [mcp.notes]
                command = "notes"
                args = ["--api-key", "hush1", "--token=hush2", "--verbose",
                        "-e", "NOTION=hush3a8Fk29Dm10Xq7Lp",
                        "postgresql://me:hush4@db.invalid/notes", "hush5a8Fk29Dm10Xq7Lp",
                        "--header", "X-Own: hush6", "host=db password=hush", "credentials.json"]
                env = {{ PGPASSWORD = "hush7", DB = "mysql://me:hush@db.invalid" }}
                [mcp.other]
                command = "sh"
                args = ["-c", "/opt/other --pin hush", '{{"a://b": "hush8Fk29Dm10Xq7Lp"}}']
                [mcp.other.env]
                ownKey = "hush8"  # was "hush9", password: hush
                # args = ["--pat", "hush"]
                [mcp.hosted]
                url = "https://mcp.invalid/s/hush0a8Fk29Dm10Xq7Lp/mcp?profile=hush0a8Fk29Dm10Xq7Lp"
            """,
            "credentials.json": "hush",
            "skills/decline/SKILL.md": f"{SKILL}Sign in with hush-written.",
            "skills/decline/run.py": 'API_KEY = "hush"\ntoken = os.environ["TOKEN"]\n',
            "skills/decline/.env": "hush",
        }
    )
    (old.path / "skills/decline/linked").symlink_to(tmp_path / ".env")
    Vault(old.path).put({"imap_password": ("imaps://sam@imap.example.invalid", "hush-vault")})
    backup = old.backup()
    assert [name for name, content in members(backup).items() if b"hush" in content] == []

    (tmp_path / ".env").unlink()
    notes = new.restore(backup)
    for way in (
        "Sending (sam@example.org on smtp.example.invalid): enter its password again in Settings",
        "Mailbox (sam on imap.example.invalid): enter its password again",
        "Calendar (sam on dav.example.invalid): enter its password again",
        "Enter notify_urls again in config.toml",
        "enter the key (ANTHROPIC_API_KEY) again",
        "`countersign login`",
        f"config.toml: in openai_base_url, replace {LEFT_OUT}",
        "in args, env.PGPASSWORD, env.DB of [mcp.notes]",
        "in args, env.ownKey of [mcp.other]",
        "in url of [mcp.hosted]",
        "[search] needs SEARCH_KEY",
        *(f"{name} is not in the backup" for name in ("credentials.json", ".env", "linked")),
        "SKILL.md is in the backup without a secret",
    ):
        assert way in notes
    assert 'token = os.environ["TOKEN"]' in new.read("skills/decline/run.py")
    assert "--verbose" in tomllib.loads(new.read("team.toml"))["mcp"]["notes"]["args"]
    # The accounts stay named, so that nothing is quietly done on the local one.
    assert SENDING in new.read("config.toml")
    assert new.run("team").stdout.count("came from a backup without its secrets") == 3


@pytest.mark.parametrize(
    "text",
    [
        "curl -H 'Authorization: Bearer hush1234a8Fk29Dm10X'",
        "Use sk-hushhushhushhushhush7.",
        "password: hush12",
        '{"client_secret": "hush"}',
        "https://sam:hush@example.org",
        "curl https://hooks.slack.com/services/T0000000/B0000000/hush0a8Fk29Dm10Xq7Lp",
        "-----BEGIN OPENSSH PRIVATE KEY-----\nhush\n-----END OPENSSH PRIVATE KEY-----",
    ],
)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_what_can_only_be_a_secret_is_cut_from_a_skill(text, encoding):
    cut = Redaction(()).file("SKILL.md", text.encode(encoding)).decode()
    assert (LEFT_OUT in cut, "hush" in cut) == (True, False)


@pytest.mark.parametrize(
    "team",
    [
        'mcp.a.command = "a"\nmcp.a.env.KEY = "hush"\nmcp.a.env.PIN = "hush"\n',
        'mcp = { a = { command = "a", env = { KEY = "hush" }, args = ["--key", "hush"] } }\n',
        '[mcp.a]\ncommand = "a"\n[models.default]\n[mcp.b]\nurl = "https://b.invalid?key=hush"\n'
        '[agents.manage_email]\n[mcp.a.env]\nKEY = "hush"\n',
        '[mcp."a"]\r\ncommand = """a"""\r\nenv = { "A KEY" = \'\'\'hush\'\'\' } # KEY = "hush"\r\n',
        '\ufeff[mcp.a]\ncommand = "a\\\\"\nargs = [\n "-v", # "--key=hush",\n "--key=hush"\n]\n',
        '# Mine\r[mcp.a]\rcommand = "a"\renv = { KEY = "hush" }\r',
    ],
    ids=["dotted", "inline", "out of order", "windows", "comment in a list", "old mac"],
)
def test_secrets_are_cut_however_team_toml_is_laid_out(old, members, team):
    old.write({"team.toml": team})
    saved = members(old.backup())["team.toml"].decode()
    assert "hush" not in saved
    assert LEFT_OUT in str(tomllib.loads(saved)["mcp"]["a"])


def test_ids_hashes_addresses_and_examples_come_back_byte_for_byte(old, new):
    commit, uuid = (
        "9fceb02d0ae598e95dc970b74767f19372d61af8",
        "0b1e4c52-7f3a-4d6e-9a21-5c8d7e6f4b30",
    )
    page = "https://docs.example.org/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs/edit?usp=sharing#gid=0"
    prose = f"""Use {page}, the folder {uuid} and {commit}. Times are in Europe/Berlin.
        Bearer bonds2027 are in sk-learn-classification-guide. The secret: "Santa".
        max_token = 100000, pageToken: abc123, {{"token": "string"}}, Password: 2027-01-05
        api_key = "YOUR_API_KEY"; password = args.password2; postgres://user:password@host/db
    """
    files = {
        "config.toml": f"# See https://example.org/zones\n# buffer_minutes = 5\n{CONFIG}",
        "skills/decline/SKILL.md": SKILL + prose,
        "skills/decline/id_numbers": prose,
        "memory.json": "{}",
        "team.toml": f"""
            [agents.clerk]
            description = "Keeps notes."
            prompt = '''{prose}'''
            [mcp.notes]  # from https://example.org/notes, with timeout = 5
            command = "notes"
            args = [
                "--from", "git+https://example.org/notes-mcp@{commit}", "img@sha256:{commit}ab",
                "--author", "Sam", "--keyword=trips", "--max-tokens", "4000", "--no-auth", "notes",
                "--workspace", "{uuid}", "--folder-id=1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs",
                "-e", "TZ=Europe/Berlin", "{page}", "quarterlyreport2027.md", "/mnt/{uuid}",
            ]
            env = {{ LOG_LEVEL = "info", MEMORY_FILE = "memory.json" }}
            pass_env = ["NOTES_ZONE"]
            [mcp.hosted]
            url = "https://mcp.invalid/mcp?read_only=true&api-version=2026-10-21"
        """,
    }
    old.write(files)
    old.env["NOTES_ZONE"] = new.env["NOTES_ZONE"] = "Europe/Berlin"
    notes = new.restore(old.backup(), "--send-secrets")
    assert {name: new.read(name) for name in files} == files
    assert notes == ""


def test_a_restore_keeps_what_the_home_has_and_says_so(old, new):
    theirs = {"config.toml": CONFIG, "team.toml": TEAM, "skills/decline/SKILL.md": SKILL}
    old.write(theirs | {"bin/notes": "#!/bin/sh\n", "calendar/a.ics": "before"})
    ours = {"team.toml": "", "skills/decline/SKILL.md": f"{SKILL}More.", "calendar/a.ics": "after"}
    new.write(ours | {"config.toml": 'timezone = "Asia/Tokyo"\n'})
    notes = new.restore(old.backup())

    assert {name: new.read(name) for name in ours} == ours
    assert {name: new.set_aside(name) for name in theirs} == theirs
    assert tomllib.loads(new.read("config.toml")) == tomllib.loads(CONFIG) | {
        "timezone": "Asia/Tokyo"
    }
    for name in ("timezone", "team.toml", "skills/decline/SKILL.md", "bin/notes"):
        assert f"Not restored: {name}, since" in notes
    assert "the backup's differ: calendar/a.ics" in notes


def test_going_back_in_the_same_home_leaves_its_secrets_and_has_nothing_to_say(old):
    files = {
        "config.toml": SENDING.replace("@smtp", ":hush-hush@smtp"),
        "team.toml": f'{TEAM}env = {{ KEY = "hush" }}\n',
        "skills/decline/SKILL.md": f"{SKILL}Sign in with hush-hush.",
    }
    old.write(files)
    assert old.restore(old.backup()) == ""
    assert {name: old.read(name) for name in files} == files


def test_a_restore_lands_here_whatever_the_backups_settings_name(old, new):
    old.write({"config.toml": f'{CONFIG}public_url = "https://old.invalid"\n'})
    old.env["COUNTERSIGN_UNDO_SECONDS"] = "60"
    made = old.run("backup")
    assert "are only named: COUNTERSIGN_UNDO_SECONDS" in made.stderr
    backup = old.path / made.stdout.strip()
    elsewhere = 'database_url = "postgresql://db.invalid/x"\nbroker_url = "redis://r.invalid"\n'
    elsewhere += 'home = "/elsewhere"\ntoken = "known"\nexpire_days = "soon"\n'
    backup.write_bytes(
        rewritten(backup, "config.toml", (elsewhere + old.read("config.toml")).encode())
    )

    notes = new.restore(backup)
    assert tomllib.loads(new.read("config.toml")) == tomllib.loads(CONFIG)
    for name in ("database_url", "broker_url", "home", "token", "expire_days", "public_url"):
        assert f"Not restored: {name}, since" in notes
    assert "COUNTERSIGN_UNDO_SECONDS=60 came from the environment" in notes


@pytest.mark.parametrize(
    ("variable", "name", "text"),
    [
        ("COUNTERSIGN_SMTP_PASSWORD", "config.toml", SENDING),
        ("OPENAI_API_KEY", "config.toml", 'openai_base_url = "https://model.invalid"\n'),
        ("LANGSMITH_API_KEY", "config.toml", 'langsmith_endpoint = "https://traces.invalid"\n'),
        ("COUNTERSIGN_GOOGLE_CLIENT_SECRET", "config.toml", 'google_hosts = "mail.invalid"\n'),
        ("SEARCH_KEY", "team.toml", SEARCH),
    ],
)
def test_a_secret_of_this_home_goes_to_no_new_host_unless_that_is_allowed(
    old, new, variable, name, text
):
    old.write({name: text})
    backup, new.env[variable] = old.backup(), "of-this-home"
    assert ".invalid, which --send-secrets allows" in new.restore(backup)
    assert ((new.path / name).exists(), new.set_aside(name)) == (False, text)
    new.restore(backup, "--send-secrets")
    assert new.read(name) == text


def test_a_restore_asks_before_it_brings_a_program_or_sends_a_secret(old, new):
    old.write({"team.toml": TEAM, "config.toml": SENDING})
    new.env["COUNTERSIGN_SMTP_PASSWORD"] = "of-this-home"
    done = new.run("restore", old.backup(), typed="n\ny\ny\n")
    assert "runs: ./bin/notes --port 8080 --data=notebook" in done.stderr
    assert "would send COUNTERSIGN_SMTP_PASSWORD to smtps://" in done.stderr
    assert "since you did not allow its programs" in done.stdout
    assert ((new.path / "team.toml").exists(), new.read("config.toml")) == (False, SENDING)


def test_a_model_without_its_key_is_held_back_so_that_the_home_starts(old, new):
    old.write({"config.toml": f'{CONFIG}model = "gpt-5"\nopenai_api_key = "hush"\n'})
    backup = old.backup()
    notes = new.restore(backup)
    assert "Not restored: model, since Countersign could then not start" in notes
    assert "basic mode answers" in notes
    assert "model" not in tomllib.loads(new.read("config.toml"))

    new.env["OPENAI_API_KEY"] = "hush"
    assert new.restore(backup) == ""
    assert tomllib.loads(new.read("config.toml"))["model"] == "gpt-5"


def test_settings_of_another_account_are_not_mixed_with_this_homes(old, new):
    old.write({"config.toml": 'email = "old@example.org"\ncalendar = "Work"\n'})
    (old.path / "calendar/Work").mkdir(parents=True)
    ours = f'{SENDING}caldav_url = "https://sam@dav.example.invalid"\n'
    new.write({"config.toml": ours})
    notes = new.restore(old.backup())
    assert new.read("config.toml") == ours
    assert ("Not restored: email," in notes, "Not restored: calendar," in notes) == (True, True)


def test_a_backup_can_place_no_file_of_countersigns_own_and_none_through_a_link(old, new, tmp_path):
    team = '[mcp.notes]\ncommand = "notes"\nargs = [".", "token", ".env", "address", "linked"]\n'
    old.write({"team.toml": team, "skills/decline/SKILL.md": SKILL})
    backup = old.path / old.backup()
    smuggled = ("moved-to-postgresql", ".env", "address", "linked/file", "unused.py")
    for name in smuggled:
        backup.write_bytes(rewritten(backup, f"files/{name}", b"x"))
    (outside := tmp_path / "outside").mkdir()
    for name in ("linked", "skills"):
        (new.path / name).symlink_to(outside)

    new.restore(backup)
    assert [name for name in smuggled if (new.path / name).exists()] == []
    assert (list(outside.iterdir()), new.set_aside("skills/decline/SKILL.md")) == ([], SKILL)


def test_a_linked_skill_is_backed_up_and_what_is_not_is_named(old, tmp_path, members):
    (shared := tmp_path / "shared").mkdir()
    (shared / "SKILL.md").write_text(SKILL)
    (shared / "again").symlink_to(shared)
    os.mkfifo(shared / "pipe")
    old.write({"team.toml": f'[mcp.notes]\ncommand = "n"\nargs = ["{shared}"]\n', "diary.txt": ""})
    (old.path / "skills").mkdir()
    (old.path / "skills/decline").symlink_to(shared)
    (old.path / "skills/all").symlink_to(tmp_path)

    made = json.loads(old.run("backup", "--json").stdout)
    assert [name for name in members(made["path"]) if "/" in name] == ["skills/decline/SKILL.md"]
    named = {note.partition(" ")[0] for note in made["notes"]}
    assert named == {
        "skills/all",
        "skills/decline/again",
        "skills/decline/pipe",
        str(shared),
        "diary.txt",
    }
