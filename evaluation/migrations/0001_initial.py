import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('movies', '0001_initial'),
        ('projects', '0001_initial'),
        ('releases', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Score',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('split', models.CharField(choices=[('train', 'training'), ('val', 'validation'), ('test', 'test')], max_length=5)),
                ('name', models.CharField(max_length=200)),
                ('file_name', models.CharField(default='', help_text='Of an upload, as its owner knows it.', max_length=200)),
                ('upload', models.CharField(default='', help_text='In the media storage, until scored.', max_length=100)),
                ('bundle', models.CharField(default='', help_text='The format whose ids the upload uses.', max_length=10)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('scored', models.DateTimeField(null=True)),
                ('map', models.FloatField(help_text='Frame-mAP at IoU 0.5, from 0 to 1.', null=True)),
                ('measures', models.JSONField(default=dict)),
                ('curves', models.JSONField(default=dict, help_text='By class id, precision at each 1% of recall.')),
                ('mismatch', models.TextField(default='', help_text='Why no detection could count, if none could.')),
                ('notes', models.JSONField(default=list)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='scores', to='projects.project')),
                ('release', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='scores', to='releases.release')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Mistake',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('video_id', models.CharField(max_length=200)),
                ('time_ms', models.PositiveIntegerField()),
                ('box', models.JSONField()),
                ('action_id', models.BigIntegerField()),
                ('confidence', models.FloatField(help_text="The detection's score. Empty for a miss.", null=True)),
                ('labels', models.JSONField(help_text='The true labels there. Empty if nobody has a box there.', null=True)),
                ('sent_back', models.BooleanField(default=False)),
                ('movie', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='movies.movie')),
                ('score', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='mistakes', to='evaluation.score')),
            ],
        ),
        migrations.CreateModel(
            name='Statistics',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('split', models.CharField(blank=True, choices=[('train', 'training'), ('val', 'validation'), ('test', 'test')], max_length=5)),
                ('computed', models.DateTimeField(null=True)),
                ('figures', models.JSONField(help_text='As `tercet stats --json` prints them.', null=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='statistics', to='projects.project')),
                ('release', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='statistics', to='releases.release')),
            ],
            options={
                'verbose_name_plural': 'statistics',
                'constraints': [models.UniqueConstraint(fields=('release', 'split'), name='statistics_once_per_release'), models.UniqueConstraint(condition=models.Q(('release', None)), fields=('project', 'split'), name='live_statistics_once')],
            },
        ),
    ]
