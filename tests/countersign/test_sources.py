from pathlib import Path

import pytest

from assistant.errors import Refusal
from countersign.sources import load_settings


@pytest.mark.parametrize("quote", ["", "'", '"'])
def test_a_value_in_dotenv_is_not_interpolated(quote):
    Path(".env").write_text(f"b=x\nCOUNTERSIGN_SMTP_PASSWORD={quote}a${{b}}c{quote}\n")
    assert load_settings()[0].smtp_password.get_secret_value() == "a${b}c"


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "line",
    [
        "COUNTERSIGN_SMTP_PASSWORD: secret",
        "COUNTERSIGN_SMTP_PASSWORD:secret",
        "COUNTERSIGN_SMTP_PASSWORD='secret",
        'COUNTERSIGN_SMTP_PASSWORD="secret"s',
    ],
)
def test_a_line_that_cannot_be_parsed_is_named_by_number_and_never_quoted(caplog, line, newline):
    Path(".env").write_text(f"# Mail\nA=1\n\n\n{line}\nB=2\n", newline=newline)
    with pytest.raises(Refusal, match=r"^.*\.env cannot be read at line 5\. .+$") as refusal:
        load_settings()
    assert "secret" not in str(refusal.value)
    assert not caplog.records


def test_comments_exports_and_unset_names_are_allowed():
    Path(".env").write_text(
        "# Mine\nexport COUNTERSIGN_MODEL=m # small\nCOUNTERSIGN_EMAIL=\nCOUNTERSIGN_TOKEN\n",
        encoding="utf-8-sig",
    )
    settings, notes = load_settings()
    assert (settings.model, settings.token, notes) == ("m", None, [])


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
def test_another_encoding_is_refused(encoding):
    Path(".env").write_text("COUNTERSIGN_MODEL=m\n", encoding=encoding)
    with pytest.raises(Refusal, match="save it as UTF-8"):
        load_settings()


def test_a_folder_named_dotenv_is_ignored():
    Path(".env").mkdir()
    assert load_settings()[1] == []
