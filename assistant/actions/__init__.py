"""The kinds of action. A new kind is one module here or in a feature, and a line in the team."""

import importlib
import json
import pkgutil
from collections.abc import Mapping
from datetime import datetime, tzinfo
from functools import lru_cache
from types import ModuleType
from typing import Any

from assistant.actions.kind import KINDS, Kind
from assistant.actions.tools.mcp_call import mcp_kind
from assistant.ledger.records import Action

DRAFT = "draft"


def register(*packages: ModuleType) -> None:
    """Import every module of the packages. That makes their kinds, lookups and tables known."""
    for package in packages:
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            importlib.import_module(module.name)


def kind_of(tool: str) -> type[Kind]:
    """An MCP server's tool is known by its name alone, so its actions outlast the server."""
    return mcp_kind(tool) if "." in tool else KINDS[tool]


def is_known(tool: str) -> bool:
    return "." in tool or tool in KINDS


def noun_of(what: Action | str) -> str:
    """Of an action, or of any action of a tool."""
    if isinstance(what, Action):
        return "Draft" if is_draft(what.tool, what.effect.args) else noun_of(what.tool)
    return kind_of(what).noun if is_known(what) else "Action"


def is_draft(tool: str, args: Mapping[str, Any]) -> bool:
    """Whether it is a mail that is only to be saved in Drafts."""
    return tool in KINDS and KINDS[tool].can_be_set_for_later and bool(args.get(DRAFT))


def load(action: Action, now: datetime) -> Kind:
    """A stored action as its kind. `now` is in the owner's zone.

    Each revision is read once, and its kind keeps its card. All threads share that object.
    """
    content = json.dumps([action.effect.args, action.effect.terms])
    return _read(action.tool, content, action.created_at, now.tzinfo)


@lru_cache(maxsize=1000)
def _read(tool: str, content: str, proposed_at: datetime, zone: tzinfo) -> Kind:
    kind, (args, terms) = kind_of(tool), json.loads(content)
    return kind.resolve(args, proposed_at.astimezone(zone)).under(kind.terms_type.read(terms))
