from assistant.agents.gate import Middleware
from assistant.agents.model_calls import Models
from assistant.service.turn import Turn


def fit(turn: Turn, models: Models) -> Turn:
    """The turn, with as much of its thread summarised as the model's context demands."""
    return turn


def middleware() -> list[Middleware]:
    """For every agent, ahead of the model's own."""
    return []
