from assistant.team.tables import Table


class Agent(Table):
    description: str
    prompt: str
    tools: tuple[str, ...] = ()
    model: str | None = None
