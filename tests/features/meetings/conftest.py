from tests.support.offers import host  # noqa: F401
