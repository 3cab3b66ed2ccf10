"""Opening the product with a team.toml, whose agents the scripted model tells apart."""

import tomllib

import pytest


def agent(name, **keys):
    """The table of an agent, with a prompt that names it."""
    keys = {"description": f"Ask {name}.", "prompt": f"You are <{name}>.", **keys}
    lines = (f"{key} = {_value(value)}" for key, value in keys.items() if value is not None)
    return "\n".join([f"[agents.{name}]", *lines, ""])


def _value(value):
    return str(value).lower() if isinstance(value, bool) else repr(value)


def offered(model, name):
    return [tool["function"]["name"] for tool in model.received[name][-1].get("tools", ())]


def all_sent(model, name):
    return "\n".join(each["content"] or "" for each in model.received[name][-1]["messages"])


@pytest.fixture
def open_team(open_rig, tmp_path, model, smtp):
    """Each call is a restart: with the tables given, or else with the team as it was."""

    def open_one(*tables):
        path = tmp_path / "home" / "team.toml"
        if tables:
            path.parent.mkdir(exist_ok=True)
            path.write_text("\n".join(tables))
        agents = tomllib.loads(path.read_text()).get("agents", {})
        model.prompts |= {name: it["prompt"] for name, it in agents.items() if "prompt" in it}
        return open_rig(smtp_url=smtp.url, model="scripted", openai_base_url=model.url)

    return open_one
