"""Any model's rows in a form that both databases read: gzipped JSON lists, a few thousand rows at a time."""

import base64
import gzip
import itertools
import json
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import Any

from django.apps.registry import Apps
from django.contrib.auth.models import User
from django.db import connection, connections, models
from django.db.models.functions import Cast

from db.bulk import insert_rows
from projects.models import Project

ROWS_PER_PIECE = 5000
# Their values need no conversion. A JSON field travels as its text.
PLAIN = (
    *(models.IntegerField, models.FloatField, models.BooleanField),
    *(models.CharField, models.TextField, models.JSONField),
)

Table = type[models.Model]


def models_in(registry: Apps) -> list[Table]:
    """One for each table."""
    every = registry.get_models(include_auto_created=True)
    return [model for model in every if model._meta.managed and not model._meta.proxy]


def field_names(model: Table) -> list[str]:
    return [field.attname for field in model._meta.local_concrete_fields if not field.generated]


def pieces(model: Table) -> Iterator[bytes]:
    selected = [
        Cast(name, models.TextField()) if isinstance(model._meta.get_field(name), models.JSONField) else name
        for name in field_names(model)
    ]
    rows = model._base_manager.order_by("pk").values_list(*selected).iterator(ROWS_PER_PIECE)
    while piece := list(itertools.islice(rows, ROWS_PER_PIECE)):
        text = json.dumps(piece, default=_as_text, separators=(",", ":"), check_circular=False)
        yield gzip.compress(text.encode(), compresslevel=1, mtime=0)


def load(model: Table, names: Sequence[str], piece: bytes) -> None:
    fields: list[Any] = [model._meta.get_field(name) for name in names]
    rows = json.loads(gzip.decompress(piece))
    for index, field in enumerate(fields):
        if not isinstance(field.target_field if field.is_relation else field, PLAIN):
            stored = lru_cache(None)(partial(_stored, field, connections["default"]))
            for row in rows:
                row[index] = stored(row[index])
    insert_rows(model._meta.db_table, [field.column for field in fields], rows)


def last_id(model: Table) -> int:
    """The highest that was ever given out. Tickets, jobs and pseudonyms would mistake one that came again."""
    if not (field := model._meta.auto_field):
        return 0
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("SELECT max(seq) FROM sqlite_sequence WHERE name = %s", [model._meta.db_table])
        else:
            sequence = [model._meta.db_table, field.column]
            cursor.execute("SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, %s))", sequence)
        return cursor.fetchone()[0] or 0


def continue_ids(model: Table, last: int) -> None:
    if not (field := model._meta.auto_field):
        return
    table = model._meta.db_table
    last = max(last, model._base_manager.aggregate(last=models.Max("pk", default=0))["last"])
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence VALUES (%s, %s)", [table, last])
        else:
            cursor.execute(
                "SELECT setval(pg_get_serial_sequence(%s, %s), %s, false)", [table, field.column, last + 1]
            )


def _as_text(value: Any) -> str:
    """What the field's `to_python` reads back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _stored(field: models.Field, database: Any, value: Any) -> Any:
    return field.get_db_prep_save(field.to_python(value), database)


def hold_work() -> bool:
    return User.objects.exists() or Project.with_hidden.exists()
