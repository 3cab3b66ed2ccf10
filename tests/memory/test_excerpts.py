import sqlalchemy as sa

from tests.support.long_threads import start, talk  # noqa: F401


def test_a_turn_never_reads_its_whole_thread(start, model):
    rig = start()
    thread_id = talk(rig, 200, "word " * 200)
    read = set()

    @sa.event.listens_for(rig.ledger.backend.engine, "before_cursor_execute")
    def note(connection, cursor, statement, parameters, context, many):
        if statement.startswith("SELECT requests.seq"):
            read.update(row[0] for row in cursor.execute(statement, parameters).fetchall())

    model.script(notes=["Notes."], supervisor=["Fine."])
    assert rig.ask("Go on", thread_id).answer == "Fine."
    assert 0 < len(read) < 100
