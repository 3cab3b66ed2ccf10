"""A second model server, and a rig whose team.toml names it."""

from contextlib import closing

import pytest

from assistant.service.requests.spending import spent
from tests.support.model_server import ModelServer

SPARE = '[models.spare]\nmodel = "second"\nbase_url = "{spare}"\n'
WITH_FALLBACK = f'{SPARE}[models.default]\nfallbacks = ["spare"]\n'


@pytest.fixture
def spare():
    with closing(ModelServer()) as server:
        yield server
    server.check()


@pytest.fixture
def with_models(open_rig, tmp_path, smtp, model, spare):
    def start(team="", **settings):
        (tmp_path / "home").mkdir(exist_ok=True)
        (tmp_path / "home/team.toml").write_text(team.format(spare=spare.url))
        usual = {"smtp_url": smtp.url, "model": "first", "openai_base_url": model.url}
        return open_rig(**usual | settings)

    return start


def spent_by(rig, request):
    return spent(rig.service, [request.id])[request.id]
