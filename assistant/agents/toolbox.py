"""The tools that an agent can be given: its own, its MCP servers' and the one for skills."""

import hashlib
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from inspect import getdoc, isclass, signature
from itertools import islice
from typing import Annotated, Any

from langchain.agents.middleware import ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage
from langchain_core.tools import BaseTool, StructuredTool, tool
from pydantic import BaseModel, Field, create_model

from assistant.accounts.connecting import AccountError
from assistant.accounts.missing import summed_up
from assistant.accounts.tools import RemoteTool
from assistant.actions.fields import printable, printable_line
from assistant.actions.kind import KINDS
from assistant.actions.lookups import LOOKUPS, account_read_by
from assistant.actions.tools.mcp_call import mcp_kind
from assistant.agents import prompts, reports
from assistant.agents.gate import (
    Gate,
    Gated,
    Middleware,
    ModelHandler,
    NotingPrivacy,
    current_turn,
    gated_tool,
)
from assistant.agents.taking_back import take_back
from assistant.agents.tool_schemas import FINAL, with_final
from assistant.errors import Refusal, Unavailable
from assistant.service.requests.refusals import ACCOUNT_AWAY
from assistant.service.requests.turn import Turn
from assistant.team import Team
from assistant.team.skills import Skill, file_names, read_text
from assistant.team.tool_names import EVERY, TAKE_BACK, listed_by_server

MAX_DESCRIPTION = 2000
MAX_NAME = 64  # OpenAI's API limits a tool's name to this length, and to these characters
_UNFIT = re.compile(r"[^A-Za-z0-9_-]")
PART_CHARACTERS = 16_000
MAX_LISTED = 50
_OWN_FOLDER = "{baseDir}/"  # as OpenClaw's skills write it


def reaches_accounts(names: Sequence[str]) -> bool:
    """Whether any of these tools is for the person's mail, calendar or contacts."""
    kinds = (KINDS[name] for name in names if name in KINDS)
    return any(map(account_read_by, names)) or any(each.reads_accounts for each in kinds)


def equip(team: Team, names: Sequence[str]) -> tuple[list[BaseTool], list[Middleware]]:
    """For an agent that lists these `tools`. It may have others, which the gate lets pass."""
    own = [name for name in dict.fromkeys(names) if "." not in name]
    # Only these run without the gate, and change no account. Any other must be a kind of action.
    free = {name: _lookup_tool(name) for name in own if name in LOOKUPS} | {TAKE_BACK: take_back}
    kinds = {name: KINDS[name] for name in own if name not in free}
    tools = [gated_tool(kinds[name]) if name in kinds else free[name] for name in own]
    listed = listed_by_server(names)
    servers = ServerTools(listed)

    def gated(turn: Turn, called: str) -> Gated | None:
        return Gated(kinds[called]) if called in kinds else servers.gated(turn, called)

    gate = Gate(gated, set(filter(account_read_by, own)))
    calls_out = listed or any(kind.calls_server for kind in kinds.values())
    return tools, [gate, *([NotingPrivacy()] if calls_out else []), *([servers] if listed else [])]


@cache
def _lookup_tool(name: str) -> BaseTool:
    function = LOOKUPS[name].function
    _turn, *arguments = signature(function).parameters.values()
    if arguments and isclass(model := arguments[0].annotation) and issubclass(model, BaseModel):
        # The lookup takes all its arguments as one model.
        return StructuredTool(
            name=name,
            description=getdoc(function) or "",
            args_schema=model,
            func=lambda **args: _look_up(function, model(**args)),
        )
    fields: dict[str, Any] = {
        it.name: (it.annotation, ... if it.default is it.empty else it.default) for it in arguments
    }
    return StructuredTool(
        name=name,
        description=getdoc(function) or "",
        args_schema=create_model(name, **fields),
        func=lambda **args: _look_up(function, **args),
    )


def _look_up(function: Callable[..., str], /, *given: BaseModel, **args: object) -> str:
    turn = current_turn()
    with turn.passing_over() as missing:
        try:
            found = function(turn, *given, **args)
        except Refusal as refusal:
            if turn.service.delegate and isinstance(refusal, AccountError):
                raise Refusal(ACCOUNT_AWAY, code=refusal.code) from refusal
            # An account that was left out may be why something was not found.
            if missing and not isinstance(refusal, Unavailable):
                raise Refusal(f"{summed_up(missing)} {refusal}", code=refusal.code) from refusal
            raise
    if turn.service.delegate:  # who is not told the causes
        return "\n".join([*map(str, missing), found])
    return reports.with_absences(found, missing)


class ServerTools(Middleware):
    """Offers an agent the tools that its MCP servers have at this moment."""

    def __init__(self, listed: Mapping[str, Collection[str]]) -> None:
        self._listed = listed  # by server

    def gated(self, turn: Turn, called: str) -> Gated | None:
        server, separator, _ = called.partition("__")
        if not separator or server not in self._listed:
            return None
        tools = self._tools(turn, server)
        names = {_name_for_model(server, name): name for name in tools}
        if called not in names:
            raise AccountError(f"There is no such tool. That server has: {', '.join(names)}.")
        own_final = FINAL in tools[names[called]].schema.get("properties", ())
        return Gated(mcp_kind(f"{server}.{names[called]}"), own_final)

    def wrap_model_call(
        self, request: ModelRequest[Turn], handler: ModelHandler
    ) -> ModelResponse[Any]:
        turn, tools, prompt = request.runtime.context, list(request.tools), [request.system_prompt]
        with ThreadPoolExecutor(len(self._listed)) as pool:
            asked = {server: pool.submit(self._tools, turn, server) for server in self._listed}
        for server, answer in asked.items():
            try:
                found = answer.result()
            except AccountError as error:
                prompt.append(f"{error} Its tools are missing for now. Say so if they are needed.")
                continue
            tools += [_offered(server, name, tool) for name, tool in found.items()]
            if lacking := sorted({*self._listed[server]} - {EVERY, *found}):
                prompt.append(f"The MCP server {server} lacks these tools: {', '.join(lacking)}.")
        system = SystemMessage("\n".join(filter(None, prompt)))
        return handler(request.override(tools=tools, system_message=system))

    def _tools(self, turn: Turn, server: str) -> dict[str, RemoteTool]:
        wanted, found = self._listed[server], turn.service.accounts.mcp[server].tools()
        return {name: tool for name, tool in found.items() if EVERY in wanted or name in wanted}


def _offered(server: str, name: str, tool: RemoteTool) -> dict[str, Any]:
    function = {
        "name": _name_for_model(server, name),
        "description": printable_line(tool.description, MAX_DESCRIPTION),
        "parameters": with_final({"type": "object", **tool.schema}),
    }
    return {"type": "function", "function": function}


def _name_for_model(server: str, tool: str) -> str:
    name = f"{server}__{tool}"
    if len(name) <= MAX_NAME and not _UNFIT.search(name):
        return name
    digest = hashlib.sha256(ascii(name).encode()).hexdigest()[:8]
    return f"{_UNFIT.sub('_', name)[: MAX_NAME - 9]}_{digest}"


def offer_skills(skills: Sequence[Skill]) -> tuple[list[BaseTool], str]:
    """The tool that loads a skill, and the end of a prompt. Both are empty without skills."""
    if not skills:
        return [], ""
    by_name = {skill.name: skill for skill in skills}

    @tool
    def load_skill(
        name: Annotated[str, Field(description="As in your list of skills.")],
        file: Annotated[
            str | None, Field(description="A path in the skill's folder, to read that instead.")
        ] = None,
        part: Annotated[int, Field(ge=1, description="Which part of a long text.")] = 1,
    ) -> str:
        """Read a skill's instructions, or another of its text files. It runs nothing."""
        if name not in by_name:
            return f"There is no such skill. Choose one of: {', '.join(by_name)}."
        try:
            return printable(_load_skill(by_name[name], file, part))
        except Refusal as refusal:
            return f"Nothing was read. {printable_line(str(refusal), 500)}"

    listed = "\n".join(f"- {skill.name}: {skill.description}" for skill in skills)
    return [load_skill], f"{prompts.read('skills')}\n{printable(listed)}"


def _load_skill(skill: Skill, file: str | None, part: int) -> str:
    if file:
        return _part(read_text(skill.path.parent, file.removeprefix(_OWN_FOLDER)), part)
    text = _part(skill.instructions(), part)
    others = (name for name in file_names(skill.path.parent) if name != skill.path.name)
    listed = [printable_line(name, 200) for name in islice(others, MAX_LISTED)]
    if not listed:
        return text
    more = ", and more" if any(others) else ""
    return f"{text}\n\n[The skill's other files, to read with `file`: {', '.join(listed)}{more}]"


def _part(text: str, part: int) -> str:
    last = math.ceil(len(text) / PART_CHARACTERS) or 1
    if part > last:
        raise Refusal(f"The text ends with part {last}.")
    shown = text[(part - 1) * PART_CHARACTERS : part * PART_CHARACTERS] or "[The file is empty.]"
    return shown if part == last else f"{shown}\n\n[Part {part} of {last}. Read on with `part`.]"
