from tests.support.databases import database  # noqa: F401
