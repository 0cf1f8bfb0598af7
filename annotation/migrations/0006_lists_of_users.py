from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, TextField, Value
from django.db.models.functions import Concat, Replace


def as_json(column: str) -> Concat:
    """From "<3><7>" to "[3,7]"."""
    ids: Any = column
    for old, new in (("><", ","), ("<", ""), (">", "")):
        ids = Replace(ids, Value(old), Value(new), output_field=TextField())
    return Concat(Value("["), ids, Value("]"), output_field=TextField())


def prepare(apps: Any, schema_editor: Any) -> None:
    rounds, users = apps.get_model("annotation", "Round").objects, apps.get_model("auth", "User").objects
    rounds.update(finished=as_json("finished"), proposers=as_json("proposers"))
    # Nothing had checked that a lease's round and user exist.
    whole = Exists(rounds.filter(pk=OuterRef("round"))) & Exists(users.filter(pk=OuterRef("user")))
    apps.get_model("annotation", "Lease").objects.exclude(whole).delete()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0005_asked_again")]

    operations = [migrations.RunPython(prepare)]
