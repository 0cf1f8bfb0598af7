import django.core.validators
import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Movie',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='Its video id in exports.', max_length=200, validators=[django.core.validators.RegexValidator('^[\\w.-]+\\Z', 'Use letters, digits, dots, hyphens and underscores.')])),
                ('file_name', models.CharField(blank=True, max_length=255)),
                ('sha256', models.CharField(blank=True, help_text='Empty until its video has arrived.', max_length=64)),
                ('split', models.CharField(choices=[('train', 'training'), ('val', 'validation'), ('test', 'test')], default='train', max_length=5)),
                ('group', models.CharField(blank=True, help_text='Movies of one group (a subject, a site) share a split.', max_length=100)),
                ('interval_ms', models.PositiveIntegerField()),
                ('segment_ms', models.PositiveIntegerField()),
                ('window_start_ms', models.PositiveIntegerField(blank=True, null=True)),
                ('window_end_ms', models.PositiveIntegerField(blank=True, null=True)),
                ('width', models.PositiveIntegerField(default=0)),
                ('height', models.PositiveIntegerField(default=0)),
                ('fps', models.FloatField(default=0)),
                ('duration_ms', models.PositiveIntegerField(blank=True, null=True)),
                ('cut_from_ms', models.PositiveIntegerField(default=0)),
                ('cut_to_ms', models.PositiveIntegerField(default=0)),
                ('fully_cut', models.BooleanField(default=False)),
                ('added', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='movies', to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='Keyframe',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time_ms', models.PositiveIntegerField()),
                ('status', models.CharField(choices=[('open', 'Open'), ('flagged', 'Flagged'), ('excluded', 'Excluded')], default='open', max_length=8)),
                ('has_still', models.BooleanField(default=False)),
                ('shot_cut', models.BooleanField(default=False, help_text='A cut falls since the keyframe before.')),
                ('proposed', models.BooleanField(default=False)),
                ('checked', models.BooleanField(default=False, help_text='Its boxes are everyone in view, or nobody is.')),
                ('revision', models.PositiveIntegerField(default=0, help_text='Counts changes to its boxes.')),
                ('linked', models.BooleanField(default=False, help_text='Matched with the keyframe before.')),
                ('links_verified', models.BooleanField(default=False)),
                ('ready', models.BooleanField(default=False, help_text='Its boxes and links are done, and it is open.')),
                ('movie', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='keyframes', to='movies.movie')),
            ],
        ),
        migrations.CreateModel(
            name='Part',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('index', models.PositiveIntegerField()),
                ('start_ms', models.PositiveIntegerField()),
                ('end_ms', models.PositiveIntegerField()),
                ('movie', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='parts', to='movies.movie')),
            ],
        ),
        migrations.AddConstraint(
            model_name='movie',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_movie_per_name'),
        ),
        migrations.AddConstraint(
            model_name='movie',
            constraint=models.UniqueConstraint(condition=models.Q(('sha256', ''), _negated=True), fields=('project', 'sha256'), name='one_movie_per_file'),
        ),
        migrations.AddConstraint(
            model_name='keyframe',
            constraint=models.UniqueConstraint(fields=('movie', 'time_ms'), name='one_keyframe_per_time'),
        ),
        migrations.AddConstraint(
            model_name='part',
            constraint=models.UniqueConstraint(fields=('movie', 'index'), name='one_part_per_index'),
        ),
    ]
