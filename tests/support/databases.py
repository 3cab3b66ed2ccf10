"""Import `database` from here, and the tests in reach run on both databases."""

import pytest


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.slow)])
def database(request):
    if request.param == "sqlite":
        return {}
    return request.getfixturevalue("postgres").migrated_database()
