import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('movies', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Threshold',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('model', models.CharField(max_length=300)),
                ('value', models.FloatField()),
                ('default', models.FloatField(help_text="The model's own, before calibration.")),
                ('movie', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='thresholds', to='movies.movie')),
            ],
        ),
        migrations.CreateModel(
            name='Candidates',
            fields=[
                ('keyframe', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='candidates', serialize=False, to='movies.keyframe')),
                ('boxes', models.JSONField(help_text='Rows of corners and score, best first.')),
                ('threshold', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, to='detection.threshold')),
            ],
        ),
        migrations.CreateModel(
            name='Box',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time_ms', models.PositiveIntegerField()),
                ('x1', models.FloatField()),
                ('y1', models.FloatField()),
                ('x2', models.FloatField()),
                ('y2', models.FloatField()),
                ('origin', models.CharField(choices=[('proposer', 'Proposer'), ('annotator', 'Annotator'), ('import', 'Import')], max_length=10)),
                ('model', models.CharField(blank=True, help_text='The proposer that made it.', max_length=300)),
                ('score', models.FloatField(blank=True, null=True)),
                ('confirmed', models.BooleanField(default=False)),
                ('removed', models.CharField(blank=True, choices=[('edit', 'by an annotator'), ('consensus', 'as not a person')], max_length=10)),
                ('revision', models.PositiveIntegerField(default=0)),
                ('first_confirmed', models.JSONField(blank=True, help_text='Its corners before any nudge.', null=True)),
                ('person', models.BigIntegerField(help_text='Its tracklet, unique within the movie.')),
                ('link_score', models.FloatField(blank=True, help_text='Set if linked to the keyframe before.', null=True)),
                ('link_verified', models.BooleanField(default=False)),
                ('keyframe', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='boxes', to='movies.keyframe')),
                ('movie', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='boxes', to='movies.movie')),
            ],
            options={
                'verbose_name_plural': 'boxes',
                'indexes': [models.Index(fields=['movie', 'person', 'time_ms'], name='box_tracklet')],
            },
        ),
        migrations.AddConstraint(
            model_name='threshold',
            constraint=models.UniqueConstraint(fields=('movie', 'model'), name='one_threshold_per_model'),
        ),
    ]
