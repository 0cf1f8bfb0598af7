from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("projects", "0006_sent_forms")]

    operations = [
        migrations.AddField(
            "label",
            "rejoined",
            models.DateTimeField(
                editable=False,
                help_text="When it last came out of retirement, or changed its group.",
                null=True,
            ),
        ),
        migrations.AddField(
            "label",
            "past_retirements",
            models.JSONField(
                editable=False, help_text="When each began and ended, in seconds since 1970.", null=True
            ),
        ),
    ]
