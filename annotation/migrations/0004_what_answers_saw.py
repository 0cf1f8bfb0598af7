from datetime import timedelta
from typing import Any

import django.utils.timezone
from django.db import migrations, models


def estimate_issued(apps: Any, schema_editor: Any) -> None:
    """A page read the vocabulary once a minute, so it may not have known a label newer than that."""
    apps.get_model("annotation", "Submission").objects.update(issued=models.F("received") - timedelta(minutes=1))


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0003_unchecked_leases'),
    ]

    operations = [
        migrations.AddField(
            model_name='round',
            name='flags_dismissed',
            field=models.BigIntegerField(db_default=0, default=0, help_text='An admin has overruled content flags up to this answer id.'),
        ),
        migrations.AddField(
            model_name='submission',
            name='issued',
            field=models.DateTimeField(default=django.utils.timezone.now, help_text='When its task was given out.'),
        ),
        migrations.AddField(
            model_name='submission',
            name='left',
            field=models.JSONField(help_text='The state in which it left each round; see states.py.', null=True),
        ),
        migrations.RunPython(estimate_issued, migrations.RunPython.noop),
    ]
