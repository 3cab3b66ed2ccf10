"""A trace holds all that the models read, so no variable of LangChain's may turn it on."""

import os

import langsmith


def turn_off() -> None:
    """For every thread of the process."""
    # While tracing is off, either of these would make each call of a model raise.
    for name in ("LANGCHAIN_TRACING", "LANGCHAIN_HANDLER"):
        os.environ.pop(name, None)
    langsmith.configure(enabled=False)


def turn_on(endpoint: str | None, key: str | None, project: str) -> None:
    client = langsmith.Client(api_url=endpoint, api_key=key)
    langsmith.configure(enabled=True, client=client, project_name=project)
