import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('detection', '0001_initial'),
        ('movies', '0001_initial'),
        ('projects', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Round',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('time_ms', models.PositiveIntegerField()),
                ('kind', models.CharField(choices=[('boxes', 'Boxes'), ('links', 'Links'), ('actions', 'Actions'), ('gold', 'Gold')], max_length=8)),
                ('given', models.JSONField(help_text="Imported ground truth, or a gold question's answer.", null=True)),
                ('suggested', models.JSONField(default=list, help_text='Candidates that no annotator proposed.')),
                ('needs_proposals', models.BooleanField(default=True)),
                ('doubt', models.CharField(default='', help_text='Why it was sent back.', max_length=200)),
                ('doubted_after', models.BigIntegerField(default=0, help_text='Only an answer with a higher id ends it.')),
                ('stage', models.CharField(max_length=10)),
                ('since', models.DateTimeField(default=django.utils.timezone.now, help_text='When it reached this stage.')),
                ('wanted', models.PositiveSmallIntegerField(default=0)),
                ('questions', models.JSONField(default=dict)),
                ('finished', models.TextField(default='')),
                ('proposers', models.TextField(default='')),
                ('reason', models.CharField(default='', max_length=200)),
                ('rank', models.SmallIntegerField(choices=[(-1, 'Reopened'), (0, 'Verify'), (1, 'Propose Started'), (2, 'Propose'), (3, 'Links'), (4, 'Boxes'), (8, 'Gold'), (9, 'Review')], help_text='Empty while out of the queue.', null=True)),
                ('position', models.BigIntegerField(default=0)),
                ('box', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='detection.box')),
                ('keyframe', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='movies.keyframe')),
                ('movie', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='movies.movie')),
                ('project', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='rounds', to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='Lease',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('task', models.UUIDField()),
                ('stage', models.CharField(max_length=10)),
                ('ends', models.DateTimeField()),
                ('skipped', models.BooleanField(default=False, help_text='It holds no slot, and only keeps the user away.')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='leases', to='annotation.round')),
            ],
        ),
        migrations.CreateModel(
            name='SetAside',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='set_aside', to='projects.project')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Submission',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('key', models.UUIDField()),
                ('task', models.UUIDField()),
                ('stage', models.CharField(max_length=10)),
                ('preset', models.CharField(max_length=10)),
                ('size', models.PositiveSmallIntegerField(help_text='How many answers it holds.')),
                ('seconds', models.FloatField(help_text='The time spent, as the page measured it.')),
                ('digest', models.CharField(max_length=64)),
                ('receipt', models.JSONField()),
                ('received', models.DateTimeField(default=django.utils.timezone.now)),
                ('movie', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='movies.movie')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='submissions', to='projects.project')),
                ('user', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Answer',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('stage', models.CharField(max_length=10)),
                ('body', models.JSONField(help_text='As in the API: yes, no, flag, other, note, boxes or links.')),
                ('revision', models.PositiveIntegerField(help_text='Of the box or keyframe that it judged.')),
                ('counted', models.BooleanField()),
                ('supersedes', models.OneToOneField(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='correction', to='annotation.answer')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('round', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='annotation.round')),
                ('submission', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='answers', to='annotation.submission')),
            ],
        ),
        migrations.CreateModel(
            name='Summary',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('changes', models.PositiveBigIntegerField(default=0, help_text='To the movie, other than by submissions.')),
                ('stamp', models.CharField(default='', help_text='The state of the movie that was counted.', max_length=80)),
                ('counted', models.DateTimeField(null=True)),
                ('progress', models.JSONField(default=dict)),
                ('waiting', models.JSONField(default=dict)),
                ('work', models.JSONField(default=dict)),
                ('time', models.JSONField(default=dict)),
                ('annotators', models.JSONField(default=dict)),
                ('proposals', models.JSONField(default=dict)),
                ('votes', models.JSONField(default=dict)),
                ('truth', models.JSONField(default=dict)),
                ('notes', models.JSONField(default=dict)),
                ('movie', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, related_name='summary', to='movies.movie')),
            ],
        ),
        migrations.CreateModel(
            name='Example',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('box', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='detection.box')),
                ('label', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='examples', to='projects.label')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('label', 'box'), name='one_example_per_box')],
            },
        ),
        migrations.AddIndex(
            model_name='round',
            index=models.Index(fields=['project', 'rank', 'position'], name='round_queue'),
        ),
        migrations.AddIndex(
            model_name='round',
            index=models.Index(fields=['movie', 'time_ms'], name='round_time'),
        ),
        migrations.AddConstraint(
            model_name='round',
            constraint=models.UniqueConstraint(fields=('box', 'kind'), name='one_round_per_box'),
        ),
        migrations.AddConstraint(
            model_name='round',
            constraint=models.UniqueConstraint(condition=models.Q(('box', None)), fields=('keyframe', 'kind'), name='one_round_per_keyframe'),
        ),
        migrations.AddConstraint(
            model_name='setaside',
            constraint=models.UniqueConstraint(fields=('project', 'user'), name='set_aside_once'),
        ),
        migrations.AddIndex(
            model_name='submission',
            index=models.Index(fields=['movie', 'id'], name='submission_order'),
        ),
        migrations.AddConstraint(
            model_name='submission',
            constraint=models.UniqueConstraint(fields=('user', 'key'), name='one_submission_per_key'),
        ),
    ]
