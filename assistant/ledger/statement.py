"""Statements that are compiled once, and then run on the driver's own cursor.

SQLAlchemy takes several times as long to build and to run a statement as SQLite takes to answer
it. So those that every request runs are made once, with `sa.bindparam` for whatever varies. Any
other is simply given to the connection.
"""

from collections import namedtuple
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import sqlalchemy as sa
from sqlalchemy.engine.interfaces import DBAPICursor
from sqlalchemy.sql.compiler import SQLCompiler

Row = Any  # a named tuple of the selected columns
_Shape = tuple[tuple[str, int | None], ...]  # the values' names, and the length of each list


class Statement:
    """A value is for the parameter of its name, or else for a column to insert or to update."""

    def __init__(self, clause: sa.Select[*tuple[Any, ...]] | sa.UpdateBase) -> None:
        self.clause = clause

    def run(self, connection: sa.Connection, /, **values: Any) -> int:
        """Returns the number of rows changed."""
        return self._form(connection, values).execute(connection, values).rowcount

    def rows(self, connection: sa.Connection, /, **values: Any) -> list[Row]:
        form = self._form(connection, values)
        return form.read(form.execute(connection, values))

    def scalars(self, connection: sa.Connection, /, **values: Any) -> list[Any]:
        return [row[0] for row in self.rows(connection, **values)]

    def scalar(self, connection: sa.Connection, /, **values: Any) -> Any:
        """None if there is no row."""
        rows = self.rows(connection, **values)
        return rows[0][0] if rows else None

    def _form(self, connection: sa.Connection, values: Mapping[str, Any]) -> "_Form":
        shape = [(name, len(it) if isinstance(it, list) else None) for name, it in values.items()]
        return _compile(self, connection.dialect, tuple(shape))


class _Form:
    """A statement's SQL for one database and one shape, and the conversions of its types."""

    def __init__(self, statement: Statement, dialect: sa.Dialect, shape: _Shape) -> None:
        blanks = {name: None if length is None else [None] * length for name, length in shape}
        compiled = statement.clause.compile(dialect=dialect, column_keys=list(blanks))
        assert isinstance(compiled, SQLCompiler)
        state = compiled.construct_expanded_state(blanks)
        self._sql, self._order = state.statement, state.positiontup
        self._spread = state.parameter_expansion  # IN takes one parameter for each item
        self._writers = {
            name: bind.type.dialect_impl(dialect).bind_processor(dialect) or _unchanged
            for bind, name in compiled.bind_names.items()
        }
        built_in = compiled.construct_params(blanks) or {}
        self._fixed = self._bind({n: it for n, it in built_in.items() if n not in blanks})
        self._dialect, self._columns = dialect, statement.clause.exported_columns
        self._make_row: Callable[[Any], Row] | None = None

    def execute(self, connection: sa.Connection, values: Mapping[str, Any]) -> DBAPICursor:
        bound = self._fixed | self._bind(values)
        cursor = connection.connection.cursor()
        cursor.execute(self._sql, bound if self._order is None else [bound[n] for n in self._order])
        return cursor

    def read(self, cursor: DBAPICursor) -> list[Row]:
        self._make_row = self._make_row or self._row_maker(cursor)
        return list(map(self._make_row, cursor.fetchall()))

    def _bind(self, values: Mapping[str, Any]) -> dict[str, Any]:
        bound: dict[str, Any] = {}
        for name, value in values.items():
            if name in self._spread:
                bound.update(zip(self._spread[name], map(self._writers[name], value), strict=True))
            else:
                bound[name] = self._writers[name](value)
        return bound

    def _row_maker(self, cursor: DBAPICursor) -> Callable[[Any], Row]:
        """How a column is read can depend on the type that the database reports for it."""
        dialect, described = self._dialect, cursor.description
        row: Any = namedtuple("row", [each[0] for each in described], rename=True)  # type: ignore[misc]
        readers = [
            (place, read)
            for place, (column, each) in enumerate(zip(self._columns, described, strict=True))
            if (read := column.type.dialect_impl(dialect).result_processor(dialect, each[1]))
        ]

        def make(stored: Any) -> Row:
            fields = list(stored)
            for place, read in readers:
                fields[place] = read(fields[place])
            return row._make(fields)

        return make


_compile = lru_cache(maxsize=500)(_Form)


def _unchanged(value: Any) -> Any:
    return value
