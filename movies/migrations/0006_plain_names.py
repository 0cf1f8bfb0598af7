from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("movies", "0005_any_script_in_names")]

    operations = [
        migrations.RemoveConstraint("movie", "hinted_stays_in_training"),
        migrations.RenameField("movie", "hinted", "has_suggestions"),
        migrations.RenameField("movie", "hints_from", "suggestions_from"),
        migrations.AddConstraint(
            "movie",
            models.CheckConstraint(
                condition=models.Q(has_suggestions=False) | models.Q(split="train"),
                name="suggestions_stay_in_training",
            ),
        ),
        migrations.AlterField(
            "keyframe",
            "revision",
            models.PositiveIntegerField(default=0, help_text="Counts the times that it gained a box."),
        ),
    ]
