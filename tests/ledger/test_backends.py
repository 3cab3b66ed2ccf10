import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest

from assistant.errors import Conflict, Refusal, Unavailable
from assistant.ledger.database import Ledger
from assistant.ledger.journal import Receipt
from assistant.ledger.records import ASSISTANT, ActionStatus
from assistant.service.reading import queries
from tests.support.rig import MAIL, refused


@pytest.fixture
def on_postgres(postgres):
    return postgres.new_database()


def test_of_decisions_that_race_from_several_processes_one_wins(rig, open_rig):
    rivals = [open_rig() for _ in range(4)]

    def decide(rival, action, decision_type):
        try:
            return rival.record(action, decision_type).status
        except Conflict:
            return None

    for _ in range(5):
        action = rig.proposal(MAIL)
        with ThreadPoolExecutor() as pool:
            answers = pool.map(decide, rivals, [action] * 4, ["approve", "reject"] * 2)
        assert [answer for answer in answers if answer] == [rig.action(action).status]


def test_writers_in_several_processes_take_turns(rig, open_rig):
    request = rig.ask(MAIL)

    def count_up(rival):
        for _ in range(25):
            with rival.ledger.write() as tx:
                tx.requests.update(request.id, starts=tx.requests.get(request.id).starts + 1)

    with ThreadPoolExecutor() as pool:
        list(pool.map(count_up, [open_rig() for _ in range(4)]))
    assert rig.request(request).starts == 100


def test_a_reader_keeps_its_view(rig):
    action = rig.proposal(MAIL)
    with rig.ledger.read() as tx:
        assert tx.actions.get(action.id).status == "pending"
        rig.record(action, "reject")
        assert tx.actions.get(action.id).status == "pending"


def test_any_words_of_a_server_can_be_stored_and_exported(rig):
    words = "nul \0, half \ud800, 汉字 and 😀"
    action = rig.proposal(MAIL)
    with rig.ledger.write() as tx:
        tx.actions.move(
            action, ActionStatus.WITHDRAWN, ASSISTANT, message=words, receipt=Receipt(words)
        )
    assert rig.action(action).message == "nul \ufffd, half \ufffd, 汉字 and 😀"
    assert rig.history()[-1].detail["receipt"]["summary"] == words


def test_the_largest_cursor_is_in_range(rig):
    action = rig.proposal(MAIL)
    assert queries.actions(rig.service, cursor=10**15).items == [action]


def test_without_a_given_clock_the_time_is_the_databases(rig):
    before = datetime.now(UTC)
    with Ledger(rig.ledger.backend).write() as tx:
        assert before <= tx.now <= datetime.now(UTC)


@pytest.mark.parametrize("database", [{}])
class TestOneBackend:
    def test_a_file_that_is_no_database_is_named_and_left_alone(self, open_rig, tmp_path):
        path = tmp_path / "home" / "countersign.db"
        path.parent.mkdir()
        path.write_text("precious " * 100)
        with refused("database_unavailable") as refusal:
            open_rig()
        assert str(path) in str(refusal.value)
        assert path.read_text() == "precious " * 100

    def test_postgres_leaves_no_ledger_in_the_home(self, open_rig, on_postgres):
        rig = open_rig(**on_postgres)
        rig.proposal(MAIL)
        assert (rig.rows("checkpoints") > 0, list(rig.home.glob("*.db*"))) == (True, [])

    def test_a_writer_that_froze_loses_its_turn_and_its_changes(self, open_rig, on_postgres):
        frozen, other = open_rig(**on_postgres), open_rig(**on_postgres)
        action = other.proposal(MAIL)

        def freeze_before_the_commit():
            with frozen.ledger.write() as tx:
                tx.actions.move(action, ActionStatus.APPROVED, ASSISTANT)
                other.record(action, "reject")

        with refused("database_unavailable"):
            freeze_before_the_commit()
        assert frozen.action(action).status == "rejected"

    def test_a_wrong_password_is_explained_and_not_repeated(self, open_rig, on_postgres):
        with pytest.raises(Unavailable, match="password authentication failed") as refusal:
            open_rig(**on_postgres | {"database_password": "hunter2"})
        assert "hunter2" not in str(refusal.value)

    def test_a_database_that_cannot_hold_all_text_is_refused(self, open_rig, postgres):
        with refused("database_encoding"):
            open_rig(**postgres.new_database("ENCODING 'LATIN1' TEMPLATE template0"))

    def test_a_missing_extra_is_named(self, open_rig, on_postgres, monkeypatch):
        monkeypatch.delitem(sys.modules, "assistant.ledger.backends.postgres", raising=False)
        monkeypatch.setitem(sys.modules, "psycopg", None)
        with pytest.raises(Refusal, match="needs the extra `postgres`"):
            open_rig(**on_postgres)
