from typing import Any

from django.db import migrations

from projects.vocabulary import ava_definitions


def define(apps: Any, schema_editor: Any) -> None:
    Label = apps.get_model("projects", "Label")
    for project in set(Label.objects.values_list("project", flat=True)):
        labels = Label.objects.filter(project=project)
        for number, definition in ava_definitions(labels.values_list("number", "name")).items():
            labels.filter(number=number, definition="").update(definition=definition)


class Migration(migrations.Migration):
    dependencies = [("projects", "0010_team")]

    operations = [migrations.RunPython(define, migrations.RunPython.noop)]
