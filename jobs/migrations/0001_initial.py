from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
    ]

    operations = [
        migrations.CreateModel(
            name='Job',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(max_length=60)),
                ('subject', models.BigIntegerField(help_text='The id of the movie, project or run to work on.')),
                ('title', models.CharField(max_length=300)),
                ('queue', models.CharField(max_length=20)),
                ('priority', models.SmallIntegerField(default=0)),
                ('state', models.CharField(choices=[('queued', 'Queued'), ('running', 'Running'), ('done', 'Done'), ('failed', 'Failed'), ('cancelled', 'Cancelled')], default='queued', max_length=10)),
                ('again', models.BooleanField(default=False, help_text='More work arrived while it was running.')),
                ('attempt', models.PositiveIntegerField(default=0)),
                ('crashes', models.PositiveSmallIntegerField(default=0)),
                ('lease_ends', models.DateTimeField(blank=True, null=True)),
                ('progress', models.FloatField(default=0, help_text='From 0 to 1.')),
                ('error', models.TextField(blank=True)),
                ('changed', models.DateTimeField(auto_now=True)),
            ],
            options={
                'indexes': [models.Index(fields=['state', 'queue', '-priority', 'id'], name='job_order')],
                'constraints': [models.UniqueConstraint(fields=('kind', 'subject'), name='one_job_per_subject')],
            },
        ),
    ]
