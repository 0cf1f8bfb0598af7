"""Plain SQL for the statements behind every task, where building a queryset costs more than running it.

Statements take named parameters, and run on both databases. `IN %(ids)s` takes a list of integers. SQLite
skips `FOR … OF alias` and `, pg_advisory_xact_lock(…)`. JSON functions go by PostgreSQL's names.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache, cached_property, lru_cache, partial
from typing import Any, Generic, TypeVar
from uuid import UUID

import orjson
from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.backends.sqlite3.base import SQLiteCursorWrapper
from django.db.models import BooleanField, Field, JSONField, Model, UUIDField
from django.db.models.base import ModelState

M = TypeVar("M", bound=Model)
Row = Mapping[str, Any]
PARAMETER = r"%\((\w+)\)s"


def run(statement: str, **values: Any) -> list[tuple[Any, ...]]:
    """Returns the rows, if it gives any. JSON comes as text."""
    database = connections[DEFAULT_DB_ALIAS]
    text, names = _in_dialect(statement, database.vendor)
    cursor = database.make_debug_cursor if database.queries_logged else database.make_cursor
    with database.wrap_database_errors:
        wrapped = cursor(_cursor_for(database, text))
        wrapped.execute(text, [_plain(values[name]) for name in names])
        return wrapped.cursor.fetchall() if text.startswith("SELECT") or "RETURNING" in text else []


def insert(model: type[Model], rows: Sequence[Row]) -> None:
    """Rows give the same columns, and every one that needs a value."""
    if rows:
        run(_insertion(model, tuple(rows[0])), rows=_as_json(rows))


def insert_one(model: type[Model], row: Row) -> int:
    """Returns its id."""
    return run(f"{_insertion(model, tuple(row))} RETURNING id", rows=_as_json([row]))[0][0]


def update(model: type[Model], rows: Sequence[Row]) -> None:
    """Gives each row its own values, in one statement. Rows give the same columns, `id` among them."""
    if rows:
        run(_change(model, tuple(rows[0])), rows=_as_json(rows), ids=[row["id"] for row in rows])


class Columns(Generic[M]):
    """A model's part of a SELECT list, with all its fields unless some are named. Others load on demand."""

    def __init__(self, model: type[M], alias: str, *names: str) -> None:
        self.model, self.alias = model, alias
        self.fields = [
            f for f in model._meta.concrete_fields if f.primary_key or f.name in names or not names
        ]
        self.names = [field.attname for field in self.fields]

    def __str__(self) -> str:
        return ", ".join(f'{self.alias}."{field.column}"' for field in self.fields)

    def take(self, row: Iterator[Any]) -> M:
        """Reads its columns from a row. After an outer join that found nothing, the `pk` is None."""
        instance = self.model.__new__(self.model)
        values = instance.__dict__
        values.update(zip(self.names, row, strict=False))
        for name, convert in self._converters:
            if values[name] is not None:
                values[name] = convert(values[name])
        state = values["_state"] = ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        return instance

    @cached_property
    def _converters(self) -> list[tuple[str, Callable[[Any], Any]]]:
        return [(field.attname, convert) for field in self.fields for convert in _converters_of(field)]


def _converters_of(field: Field) -> list[Callable[[Any], Any]]:
    if isinstance(field, JSONField):
        return [orjson.loads]
    if isinstance(field, BooleanField):  # both drivers give booleans already
        return []
    column = field.cached_col
    converters = connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    return [partial(convert, expression=column, connection=connection) for convert in converters]


class _SqliteCursor(SQLiteCursorWrapper):
    """Django's goes over a statement's text every time that it is run."""

    convert_query: Any = staticmethod(cache(partial(vars(SQLiteCursorWrapper)["convert_query"], None)))


def _cursor_for(database: Any, text: str) -> Any:
    """Django's own cursors on PostgreSQL paste values into the text, so that nothing can be prepared."""
    if database.connection is None or (database.health_check_enabled and not database.health_check_done):
        database.cursor().close()
    if database.vendor == "sqlite":
        return database.connection.cursor(_SqliteCursor)
    import psycopg

    # One that is used again for the same statement keeps its converters.
    cursors = vars(database.connection).setdefault("cursors_by_statement", {})
    if text not in cursors:
        cursors[text] = psycopg.RawCursor(database.connection)
    return cursors[text]


@cache
def _in_dialect(statement: str, vendor: str) -> tuple[str, list[str]]:
    """Returns it with the driver's own marks for parameters, and their names in order."""
    listed = f"IN ({PARAMETER})"
    if vendor == "sqlite":  # where a transaction locks everything
        statement = re.sub(r"FOR [A-Z ]+ OF \w+|, pg_advisory_xact_lock\(\S*\)", "", statement)
        statement = statement.replace("json_agg", "json_group_array").replace("json_build_", "json_")
        statement = re.sub(listed, r"IN (SELECT value FROM json_each(\1))", statement)
        return re.sub(PARAMETER, "%s", statement).strip(), re.findall(PARAMETER, statement)
    names = list(dict.fromkeys(re.findall(PARAMETER, statement)))
    statement = re.sub(listed, r"= ANY(translate(\1, '[]', '{}')::bigint[])", statement)
    return statement.strip() % {name: f"${number}" for number, name in enumerate(names, 1)}, names


@lru_cache(maxsize=16)
def _as_text(value: datetime | UUID) -> str:
    """As Django stores them in SQLite. PostgreSQL reads the same, since its sessions are in UTC."""
    return value.hex if isinstance(value, UUID) else str(value.astimezone(UTC).replace(tzinfo=None))


def _as_json(value: Any) -> str:
    return orjson.dumps(value, _as_text, orjson.OPT_PASSTHROUGH_DATETIME).decode()


_PLAIN: dict[type, Any] = {list: _as_json, datetime: _as_text, UUID: _as_text}


def _plain(value: Any) -> Any:
    return _PLAIN[type(value)](value) if type(value) in _PLAIN else value


def _sent_rows(model: type[Model], columns: Sequence[str]) -> str:
    """The parameter `rows` as a table."""
    if connection.vendor == "sqlite":
        fields = ", ".join(f'{_extraction(model, name)} AS "{name}"' for name in columns)
        return f"(SELECT {fields} FROM json_each(%(rows)s)) AS sent"
    return f"json_populate_recordset(NULL::{model._meta.db_table}, %(rows)s) AS sent"


def _extraction(model: type[Model], name: str) -> str:
    value = f"json_extract(value, '$.{name}')"
    return f"replace({value}, '-', '')" if isinstance(model._meta.get_field(name), UUIDField) else value


@cache
def _insertion(model: type[Model], columns: tuple[str, ...]) -> str:
    listed, table = ", ".join(f'"{name}"' for name in columns), model._meta.db_table
    return f"INSERT INTO {table} ({listed}) SELECT {listed} FROM {_sent_rows(model, columns)}"


@cache
def _change(model: type[Model], columns: tuple[str, ...]) -> str:
    changes = ", ".join(f'"{name}" = sent."{name}"' for name in columns if name != "id")
    # The second condition tells PostgreSQL how few rows there are.
    which = "t.id = sent.id" if connection.vendor == "sqlite" else "t.id = sent.id AND t.id IN %(ids)s"
    return f"UPDATE {model._meta.db_table} AS t SET {changes} FROM {_sent_rows(model, columns)} WHERE {which}"
