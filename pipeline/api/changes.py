"""Reading a request that changes some of a row's fields."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Model
from rest_framework import serializers


class Strict(serializers.Serializer):
    """For settings, where a misspelt name would otherwise change nothing and say nothing."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, dict) and (unknown := data.keys() - self.fields.keys()):
            known = ", ".join(name for name, field in self.fields.items() if not field.read_only)
            raise serializers.ValidationError({min(unknown): [f"There is no such field. Use {known}."]})
        return super().to_internal_value(data)


def changed_fields(row: Model, values: Mapping[str, Any]) -> list[str]:
    """Sets the values on the row, and names those that differed."""
    changed = [name for name, value in values.items() if getattr(row, name) != value]
    for name in changed:
        setattr(row, name, values[name])
    return changed
