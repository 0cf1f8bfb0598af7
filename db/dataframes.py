"""Reads querysets into polars tables. Each keyword names a column, and gives its field and type."""

from typing import Any

import polars as pl
from django.db import connection
from django.db.models import Aggregate, QuerySet, TextField

Column = tuple[Any, type[pl.DataType]]
# JSON escapes these, so its text never holds them.
BETWEEN_VALUES, BETWEEN_ROWS = "\x1f", "\x1e"


def table_of(rows: QuerySet, **columns: Column) -> pl.DataFrame:
    values = list(rows.values_list(*(field for field, _ in columns.values())))
    return pl.DataFrame(values, {name: kind for name, (_, kind) in columns.items()}, orient="row")


def long_table_of(rows: QuerySet, **columns: Column) -> pl.DataFrame:
    """The database joins them into one text, which is faster than handing over a million rows.

    Only for integers, codes and JSON, none of them null. The rows come in no particular order.
    """
    lines = Aggregate(
        *(field for field, _ in columns.values()),
        function="GROUP_CONCAT" if connection.vendor == "sqlite" else "STRING_AGG",
        template=f"%(function)s(%(expressions)s || '', '{BETWEEN_ROWS}')",  # one number alone is no text
        arg_joiner=f" || '{BETWEEN_VALUES}' || ",
        output_field=TextField(),
    )
    schema = {name: kind for name, (_, kind) in columns.items()}
    if not (text := rows.aggregate(text=lines)["text"]):
        return pl.DataFrame(schema=schema)
    return pl.read_csv(
        text.encode(),
        has_header=False,
        schema=schema,
        separator=BETWEEN_VALUES,
        eol_char=BETWEEN_ROWS,
        quote_char=None,
        empty_string_is_null=False,
    )
