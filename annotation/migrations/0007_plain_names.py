from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_lists_of_users")]

    operations = [
        migrations.RenameField("round", "suggested", "extra_candidates"),
        migrations.RenameField("round", "hints", "suggestions"),
        migrations.AlterField(
            "round",
            "asked_again",
            models.JSONField(null=True, help_text="Extra candidates added once it had settled."),
        ),
        migrations.AlterField(
            "round",
            "finished",
            models.JSONField(default=list, help_text="Ids of the users who have no more to give here."),
        ),
        migrations.AlterField(
            "round",
            "proposers",
            models.JSONField(default=list, help_text="Ids of the users who have proposed."),
        ),
        migrations.AlterField(
            "lease", "round", models.ForeignKey("annotation.round", models.CASCADE, related_name="leases")
        ),
        migrations.AlterField(
            "lease", "user", models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
        ),
        migrations.AlterField(
            "summary",
            "changes",
            models.PositiveBigIntegerField(default=0, help_text="Counts changes to the movie."),
        ),
    ]
