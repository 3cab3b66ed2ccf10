import re
import tomllib
from pathlib import Path

import pytest
from langchain_core.utils.function_calling import convert_to_openai_tool
from typer.main import get_command

from assistant.agents.toolbox import equip
from countersign.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def anchors(page):
    headings = re.findall(r"^#+ (.+)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_every_link_within_the_project_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_readme_leads_to_every_page():
    assert [
        page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text()
    ] == []


def test_every_command_is_listed():
    listed = re.findall(r"`([a-z-]+)", (ROOT / "docs" / "commands.md").read_text())
    assert set(get_command(app).commands) <= set(listed)


def test_every_built_in_tool_is_listed_with_its_true_arguments():
    agents = tomllib.loads((ROOT / "assistant/team/built_in.toml").read_text())["agents"]
    tools, _ = equip(None, [name for agent in agents.values() for name in agent["tools"]])
    table = (ROOT / "docs" / "api.md").read_text().partition("| Agent | Tool |")[2]
    listed = dict(re.findall(r"`(\w+)(?:\((.*?)\))?`", table))
    for tool in tools:
        schema = convert_to_openai_tool(tool)["function"]["parameters"]
        names = [name for name in schema["properties"] if name != "final"]
        true = ", ".join(name + "?" * (name not in schema.get("required", ())) for name in names)
        assert listed[tool.name] in ("", true), tool.name
