"""Building the schema of a decision once.

LangGraph's `interrupt` builds it again at every pause and every replay, and no option stops that.
"""

from functools import cache, lru_cache
from typing import Any

import langgraph.types
from pydantic import TypeAdapter


@lru_cache(maxsize=16)
class _Adapter:
    def __init__(self, schema: Any) -> None:
        self._adapter: TypeAdapter[Any] = TypeAdapter(schema)
        self.json_schema = cache(self._adapter.json_schema)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._adapter, name)


def remember() -> None:
    vars(langgraph.types)["TypeAdapter"] = _Adapter
