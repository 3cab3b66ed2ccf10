import re
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from assistant.agents.basic.clause import NotUnderstood
from assistant.agents.basic.parser import interpret
from assistant.agents.basic.undoing import to_take_back

NOW = datetime(2026, 12, 25, 10, 0, tzinfo=ZoneInfo("America/New_York"))
MANUAL = (Path(__file__).parents[3] / "docs" / "basic-mode.md").read_text(encoding="utf-8")
ACCEPTED = "".join(re.findall(r"```text\n(.*?)```", MANUAL, re.DOTALL)).splitlines()
REFUSED = re.findall(r"\| `(.*)` \|", MANUAL)


def test_the_manual_has_examples_of_both_kinds():
    assert ACCEPTED
    assert REFUSED


@pytest.mark.parametrize("text", ACCEPTED)
def test_the_manuals_requests_are_understood(text):
    assert to_take_back(text) is not None or interpret(text, NOW)


@pytest.mark.parametrize("text", REFUSED)
def test_the_manuals_refusals_are_refused(text):
    assert to_take_back(text) is None
    with pytest.raises(NotUnderstood):
        interpret(text, NOW)
