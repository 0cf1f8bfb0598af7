"""Lookups that Django lacks on SQLite."""

import json
from typing import Any

from django.db.models import Field, ForeignObject, JSONField, Lookup
from django.db.models.fields.related_lookups import RelatedIn
from django.db.models.lookups import In

MOST_PARAMETERS = 1000


@Field.register_lookup
class LongIn(In):
    """Lets `field__in=[…]` take a list of any length.

    Django makes each item a parameter, and SQLite allows 32,766 unless built otherwise: fewer than the movies
    of one import. On PostgreSQL, Django puts values into the statement's text, so its limit never applies.
    """

    def process_rhs(self, compiler: Any, connection: Any) -> Any:
        sql, values = super().process_rhs(compiler, connection)
        long_list = connection.vendor == "sqlite" and len(values) > MOST_PARAMETERS
        if long_list and sql == f"({', '.join(['%s'] * len(values))})":  # values alone, with no expression
            return "(SELECT value FROM json_each(%s))", [json.dumps(values, ensure_ascii=False)]
        return sql, values


@ForeignObject.register_lookup
class LongRelatedIn(RelatedIn, LongIn):
    pass


@JSONField.register_lookup
class Has(Lookup):
    """`field__has=7`: whether a JSON list holds this integer."""

    lookup_name, prepare_rhs = "has", False

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        items, item_values = self.process_lhs(compiler, connection)
        number, number_values = self.process_rhs(compiler, connection)
        return has_sql(items, number, connection), [*item_values, *number_values]


def has_sql(items: str, number: str, connection: Any) -> str:
    if connection.vendor == "sqlite":
        return f"EXISTS (SELECT 1 FROM json_each({items}) WHERE value = {number})"
    return f"{items} @> to_jsonb({number})"
