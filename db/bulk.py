"""Inserts, updates and deletes many rows, where the ORM would spend longer on each than the database."""

import json
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import groupby
from typing import Any

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import CASCADE, ForeignObjectRel, Model, QuerySet


def insert_rows(table: str, columns: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    """The values are as the database takes them."""
    quoted = connection.ops.quote_name
    target = f"{quoted(table)} ({', '.join(map(quoted, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {target} VALUES ({', '.join(['%s'] * len(columns))})", rows)


def update_rows(rows: Sequence[Model], names: Iterable[str]) -> None:
    """As `bulk_update`, without the cost of building a CASE for each row and column."""
    table, database = rows[0]._meta, connections[DEFAULT_DB_ALIAS]
    fields: list[Any] = [table.get_field(name) for name in names]
    columns = ", ".join(f"{database.ops.quote_name(field.column)} = %s" for field in fields)
    # Neighbours often get the same values, and PostgreSQL plans each statement anew.
    statements: list[list[Any]] = []
    for same, alike in groupby(rows, lambda row: [getattr(row, field.attname) for field in fields]):
        values = [field.get_db_prep_save(value, database) for field, value in zip(fields, same, strict=True)]
        ids = [row.pk for row in alike]
        statements.append([*values, ids if database.vendor == "postgresql" else json.dumps(ids)])
    among = "= ANY(%s)" if database.vendor == "postgresql" else "IN (SELECT value FROM json_each(%s))"
    with database.cursor() as cursor:
        cursor.executemany(f"UPDATE {table.db_table} SET {columns} WHERE id {among}", statements)


def delete_rows(rows: QuerySet) -> None:
    """For rows that nothing refers to. It sends no signals."""
    ids, values = rows.values("pk").query.sql_with_params()
    table = rows.model._meta
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM {table.db_table} WHERE {table.pk.column} IN ({ids})", values)


@transaction.atomic
def unused_id(row: Model) -> int:
    """For naming files before their row exists. Neither database gives an id out twice.

    `row` is any that could be stored. No signal hears of it.
    """
    table = type(row)._base_manager
    table.bulk_create([row])
    delete_rows(table.filter(pk=row.pk))
    return row.pk


def delete_with_dependants(rows: QuerySet) -> None:
    """Follows the models' cascades, for which Django would load every row."""
    for link in rows.model._meta.get_fields(include_hidden=True):
        cascades = isinstance(link, ForeignObjectRel) and link.on_delete is CASCADE
        if cascades and link.related_model != rows.model:
            delete_with_dependants(
                link.related_model._base_manager.filter(**{f"{link.field.name}__in": rows})
            )
    delete_rows(rows)


@contextmanager
def references_checked_last(models: Iterable[type[Model]]) -> Iterator[None]:
    """For filling tables that nobody else is using, inside a transaction.

    PostgreSQL would queue a check for each key of each row, where a new constraint takes one join.
    """
    tables = [model._meta.db_table for model in models]
    if connection.vendor == "sqlite":
        yield
        connection.check_constraints(tables)
        return
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) "
            "FROM pg_constraint WHERE contype = 'f' AND conrelid::regclass::text = ANY(%s)",
            [tables],
        )
        keys = cursor.fetchall()
        connection.check_constraints()  # a table with checks pending cannot be altered
        for table, name, _ in keys:
            cursor.execute(f"ALTER TABLE {table} DROP CONSTRAINT {name}")
        yield
        connection.check_constraints()
        cursor.execute(f"ANALYZE {', '.join(tables)}")  # or queries are planned for empty tables
        for table, name, definition in keys:
            cursor.execute(f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}")
