"""Import `database` from here, and the tests in reach run on both databases."""

import pytest


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return {} if request.param == "sqlite" else request.getfixturevalue("postgres").new_database()
