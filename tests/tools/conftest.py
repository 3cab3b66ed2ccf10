from tests.support.toolbox import _notes, engine, equipped, notes  # noqa: F401
