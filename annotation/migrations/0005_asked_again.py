from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('annotation', '0004_what_answers_saw'),
    ]

    operations = [
        migrations.AddField(
            model_name='round',
            name='asked_again',
            field=models.JSONField(help_text='Of `suggested`: sent round once it had settled.', null=True),
        ),
        migrations.AddField(
            model_name='round',
            name='asked_again_after',
            field=models.BigIntegerField(db_default=0, default=0, help_text='Its last answer by then.'),
        ),
        migrations.AddField(
            model_name='round',
            name='stands',
            field=models.BooleanField(db_default=False, default=False, help_text='Only `asked_again` is open.'),
        ),
    ]
