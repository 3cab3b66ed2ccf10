"""The team that works for a delegate: the owner's, cut down to the areas of the grant."""

from collections.abc import Collection

from assistant.actions.ask_user import AskUser
from assistant.actions.kind import KINDS
from assistant.actions.lookups import account_read_by
from assistant.ledger.records import Area
from assistant.team import SUPERVISOR, Agent, Team
from assistant.team.tool_names import TAKE_BACK

# They serve either area, and are no reason to keep an agent.
_AIDS = (AskUser.tool, "find_contact", "calculate", TAKE_BACK, "list_undoable")
_NEEDS_MAIL_TOO = ("apply_calendar_mail",)


def allows(areas: Collection[Area], tool: str) -> bool:
    """Whatever has no area is the owner's alone, and so is any new tool until it is given one."""
    if tool in _NEEDS_MAIL_TOO and "mail" not in areas:
        return False
    return tool in _AIDS or (KINDS[tool].area if tool in KINDS else account_read_by(tool)) in areas


def granted(team: Team, areas: Collection[Area]) -> Team | None:
    """It has no servers, search or skills. None if nothing is left that could do any work."""
    working: set[str] = set()

    def is_whole(name: str) -> bool:
        """Whether it can still be a step. Leaving a step out could skip a check, so none is."""
        agent = team.agents[name]
        if agent.steps:
            return all(map(is_whole, agent.steps))
        only_aids = all(tool in _AIDS for tool in agent.tools) and all(map(is_whole, agent.below))
        return only_aids or name in working

    def can_work(name: str) -> bool:
        agent = team.agents[name]
        if agent.steps and not is_whole(name):
            return False
        others = {*team.members(name), *agent.handoffs} - {SUPERVISOR}
        return _has_work(agent, areas) or not working.isdisjoint(others)

    # Handoffs can go round in a circle, so this grows from the agents that have tools of their own.
    while found := {name for name in team.agents if name not in working and can_work(name)}:
        working |= found
    if SUPERVISOR not in working:
        return None

    def cut(name: str) -> Agent:
        agent = team.agents[name]
        left = {
            "tools": tuple(tool for tool in agent.tools if allows(areas, tool)),
            "members": tuple(each for each in team.members(name) if each in working),
            "handoffs": tuple(each for each in agent.handoffs if each in working),
        }
        return agent if agent.steps else agent.model_copy(update=left)

    # An agent that works for nobody would be the supervisor's, so those out of reach go.
    agents: dict[str, Agent] = {}
    wanted = [SUPERVISOR]
    while wanted:
        if (name := wanted.pop(0)) not in agents:
            agents[name] = cut(name)
            wanted += [*agents[name].below, *agents[name].handoffs]
    return Team(agents, team.models)


def _has_work(agent: Agent, areas: Collection[Area]) -> bool:
    """A tool that takes an id is of no use once the lookups that gave the ids are gone."""
    own = [tool for tool in agent.tools if tool not in _AIDS]
    left = [tool for tool in own if allows(areas, tool)]
    if any(map(account_read_by, own)) and not any(map(account_read_by, left)):
        return any(not KINDS[tool].quotes_others() for tool in left)
    return bool(left)
