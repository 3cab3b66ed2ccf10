"""Calling a model, whoever provides it.

`Model` is what the agents call. It has the deadline, the retries and the checks, and leaves the
protocol to one module for each provider. All of those send through `Wire`.
"""

from assistant.agents.models.connection import Connection, SetBy
from assistant.agents.models.failures import Cause, ModelFailed
from assistant.agents.models.model import Model, attended

__all__ = ["Cause", "Connection", "Model", "ModelFailed", "SetBy", "attended"]
