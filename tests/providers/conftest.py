import pytest

from tests.support.providers import ALL, case, serve  # noqa: F401


def pytest_make_parametrize_id(val):
    return val.name.lower() if hasattr(val, "name") else None


@pytest.fixture(params=[case(each) for each in ALL])
def kind(request):
    return request.param


@pytest.fixture
def server(serve, kind):
    return serve(kind)


@pytest.fixture
def start(open_rig, smtp, tmp_path):
    """Starts Countersign with a stand-in as its default model. Each call is a restart."""

    def start_on(server, *tables, **settings):
        if tables:
            open_rig()  # makes the home
            (tmp_path / "home" / "team.toml").write_text("\n".join(tables))
        return open_rig(smtp_url=smtp.url, **server.settings | settings)

    return start_on
