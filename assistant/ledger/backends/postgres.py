"""PostgreSQL, for processes on several machines."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

import psycopg
import sqlalchemy as sa

from assistant.errors import Refusal
from assistant.ledger.backends import BUSY_SECONDS, Mode

CONNECTIONS = 6
# Well under the usual lease time, so that one frozen writer cannot make the others' leases lapse.
SILENT_WRITER_SECONDS = 4

_WRITER_LOCK, _SCHEMA_LOCK = 0x436F7501, 0x436F7502
_OPTIONS = {
    "application_name": "countersign",
    "client_encoding": "utf8",
    "connect_timeout": "5",
    "keepalives_idle": "10",
    "keepalives_interval": "5",
    "tcp_user_timeout": "30000",
}

_BEGIN_READ = "SELECT clock_timestamp()"
_BEGIN_WRITE = f"""
    SELECT set_config('lock_timeout', '1s', true),
           set_config('synchronous_commit', 'on', true),
           pg_advisory_xact_lock({_WRITER_LOCK}),
           set_config('lock_timeout', '{BUSY_SECONDS}s', true),
           clock_timestamp()
"""
# The server's own idle timeout would miss a client that froze in the middle of a pipeline.
_END_SILENT_WRITER = f"""
    SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
    WHERE locktype = 'advisory' AND classid = 0 AND objid = {_WRITER_LOCK} AND granted
      AND datname = current_database() AND wait_event_type = 'Client'
      AND state_change < clock_timestamp() - interval '{SILENT_WRITER_SECONDS} seconds'
"""


class Postgres:
    advice = "Check the server, its free space and COUNTERSIGN_DATABASE_URL"

    def __init__(self, url: str) -> None:
        given = sa.make_url(url)
        self.name = f"{given.database or given.username} on {given.host or 'this machine'}"
        self.engine = sa.create_engine(
            given.set(drivername="postgresql+psycopg", query={**_OPTIONS, **given.query}),
            pool_size=CONNECTIONS,
            max_overflow=0,
            pool_timeout=BUSY_SECONDS,
            pool_pre_ping=True,
            hide_parameters=True,  # they hold people's mail
        )
        sa.event.listen(self.engine, "connect", self._check_encoding)

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[tuple[sa.Connection, datetime]]:
        with self.engine.connect() as connection:
            yield connection, self._begin(connection, write=mode is not Mode.READ)
            connection.commit()

    def close(self) -> None:
        self.engine.dispose()

    def _begin(self, connection: sa.Connection, *, write: bool) -> datetime:
        if not write:
            connection.execution_options(isolation_level="REPEATABLE READ")
            return _time(connection, _BEGIN_READ)
        # At a stricter level, the writer would see the data as they were before its wait.
        connection.execution_options(isolation_level="READ COMMITTED")
        deadline = time.monotonic() + BUSY_SECONDS
        while True:
            try:
                return _time(connection, _BEGIN_WRITE)
            except sa.exc.OperationalError as error:
                blocked = isinstance(error.orig, psycopg.errors.LockNotAvailable)
                if not blocked or time.monotonic() > deadline:
                    raise
            connection.rollback()
            connection.exec_driver_sql(_END_SILENT_WRITER)
            connection.rollback()

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        with self.engine.connect() as connection:
            connection.execution_options(isolation_level="AUTOCOMMIT")
            try:
                # A statement that waited would deadlock with LangGraph's CREATE INDEX CONCURRENTLY.
                while not connection.scalar(sa.select(sa.func.pg_try_advisory_lock(_SCHEMA_LOCK))):
                    time.sleep(0.1)
                yield
            finally:
                connection.invalidate()  # the lock ends with its session

    def _check_encoding(self, connection: "psycopg.Connection", _record: object) -> None:
        if connection.info.parameter_status("server_encoding") not in ("UTF8", "SQL_ASCII"):
            raise Refusal(
                f"The database {self.name} cannot hold all text. Create one with ENCODING 'UTF8'.",
                code="database_encoding",
            )


def _time(connection: sa.Connection, statement: str) -> datetime:
    moment: datetime = connection.exec_driver_sql(statement).one()[-1]
    return moment.astimezone(UTC)
