"""Lets `field__in=[…]` take a list of any length on SQLite.

Django makes each item a parameter, and SQLite allows 32,766 unless built otherwise: fewer than the movies of
one import. On PostgreSQL, Django puts values into the statement's text, so its limit never applies.
"""

import json
from typing import Any

from django.db.models import Field, ForeignObject
from django.db.models.fields.related_lookups import RelatedIn
from django.db.models.lookups import In

MOST_PARAMETERS = 1000


@Field.register_lookup
class LongIn(In):
    def process_rhs(self, compiler: Any, connection: Any) -> Any:
        sql, values = super().process_rhs(compiler, connection)
        long_list = connection.vendor == "sqlite" and len(values) > MOST_PARAMETERS
        if long_list and sql == f"({', '.join(['%s'] * len(values))})":  # values alone, with no expression
            return "(SELECT value FROM json_each(%s))", [json.dumps(values, ensure_ascii=False)]
        return sql, values


@ForeignObject.register_lookup
class LongRelatedIn(RelatedIn, LongIn):
    pass
