"""Pictures of a team."""

from collections.abc import Iterator

from assistant.team import SUPERVISOR, Team


def as_text(team: Team) -> str:
    return "\n".join(_branch(team, SUPERVISOR, set()))


def as_mermaid(team: Team) -> str:
    # Numbered, since Mermaid keeps words such as "end" for itself.
    node = {name: f"a{number}" for number, name in enumerate(team.agents)}
    lines = [f'{node[name]}["{name}"]' for name in team.agents]
    for name, agent in team.agents.items():
        for number, member in enumerate(team.members(name), 1):
            label = f"|step {number}|" if agent.steps else ""
            lines.append(f"{node[name]} -->{label} {node[member]}")
        lines += [f"{node[name]} -.->|handoff| {node[other]}" for other in agent.handoffs]
    return "\n    ".join(["flowchart TD", *lines])


def _branch(team: Team, name: str, drawn: set[str], label: str = "") -> Iterator[str]:
    if name in drawn:
        yield f"{label}{name} (as above)"
        return
    drawn.add(name)
    agent, members = team.agents[name], team.members(name)
    facts = {
        "model": agent.model,
        "tools": ", ".join(agent.tools),
        "hands off to": ", ".join(agent.handoffs),
        "sees": agent.sees == "task" and "the task alone",
        "returns": agent.returns == "history" and "its full history",
        "forwarded": agent.forward and "word for word",
    }
    yield f"{label}{name}"
    yield from (f"{'│' if members else ' '} {key}: {fact}" for key, fact in facts.items() if fact)
    for number, member in enumerate(members, 1):
        first, *rest = _branch(team, member, drawn, f"{number}. " if agent.steps else "")
        last = number == len(members)
        yield f"{'└─' if last else '├─'} {first}"
        yield from (f"{'  ' if last else '│ '} {line}" for line in rest)
