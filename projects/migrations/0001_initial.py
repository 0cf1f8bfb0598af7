import django.core.validators
import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Project',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('slug', models.SlugField(unique=True)),
                ('name', models.CharField(max_length=100)),
                ('preset', models.CharField(choices=[('standard', 'Standard: three propose, two of three verify'), ('lean', 'Lean: one proposes, a second checks, a third settles differences'), ('solo', 'Solo: one person labels, nobody verifies'), ('paper', 'Paper: three propose and three verify, in random order')], default='standard', max_length=10)),
                ('train_preset', models.CharField(blank=True, choices=[('standard', 'Standard: three propose, two of three verify'), ('lean', 'Lean: one proposes, a second checks, a third settles differences'), ('solo', 'Solo: one person labels, nobody verifies'), ('paper', 'Paper: three propose and three verify, in random order')], max_length=10, verbose_name='preset for training')),
                ('val_preset', models.CharField(blank=True, choices=[('standard', 'Standard: three propose, two of three verify'), ('lean', 'Lean: one proposes, a second checks, a third settles differences'), ('solo', 'Solo: one person labels, nobody verifies'), ('paper', 'Paper: three propose and three verify, in random order')], max_length=10, verbose_name='preset for validation')),
                ('test_preset', models.CharField(blank=True, choices=[('standard', 'Standard: three propose, two of three verify'), ('lean', 'Lean: one proposes, a second checks, a third settles differences'), ('solo', 'Solo: one person labels, nobody verifies'), ('paper', 'Paper: three propose and three verify, in random order')], max_length=10, verbose_name='preset for test')),
                ('interval_ms', models.PositiveIntegerField(default=1000, help_text='Applies to movies added from now on.', validators=[django.core.validators.MinValueValidator(100), django.core.validators.MaxValueValidator(10000)], verbose_name='keyframe interval (ms)')),
                ('segment_ms', models.PositiveIntegerField(default=3000, help_text='Applies to movies added from now on.', validators=[django.core.validators.MinValueValidator(200), django.core.validators.MaxValueValidator(30000)], verbose_name='segment length (ms)')),
                ('subject', models.CharField(default='person', help_text='What the proposer looks for.', max_length=50, verbose_name='subject class')),
                ('proposer', models.CharField(blank=True, help_text='faster-rcnn, detr, a Hugging Face detector or a checkpoint. Empty lets Tercet choose.', max_length=300)),
                ('proposer_note', models.CharField(blank=True, editable=False, max_length=500)),
                ('linker_weights', models.CharField(blank=True, editable=False, max_length=300)),
                ('gold_share', models.FloatField(default=0.05, help_text='The share of tasks that are gold questions, once a reviewer has set some.', validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1)])),
                ('created', models.DateTimeField(auto_now_add=True)),
            ],
            options={
                'ordering': ['slug'],
            },
        ),
        migrations.CreateModel(
            name='ApiToken',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token_hash', models.CharField(max_length=64, unique=True)),
                ('name', models.CharField(max_length=100)),
                ('expires', models.DateTimeField()),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='api_tokens', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'verbose_name': 'API token',
            },
        ),
        migrations.CreateModel(
            name='LabelGroup',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(max_length=100)),
                ('required', models.BooleanField(default=False, help_text='Everyone must have a label from this group.')),
                ('limit', models.PositiveSmallIntegerField(default=3, help_text='The most labels from it for one person.', validators=[django.core.validators.MinValueValidator(1)])),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='groups', to='projects.project')),
            ],
            options={
                'ordering': ['id'],
            },
        ),
        migrations.CreateModel(
            name='Label',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField(help_text='Its action id in exports.')),
                ('name', models.CharField(max_length=200)),
                ('definition', models.TextField(blank=True, max_length=2000)),
                ('shortcut', models.CharField(blank=True, choices=[('1', '1'), ('2', '2'), ('3', '3'), ('4', '4'), ('5', '5'), ('6', '6'), ('7', '7'), ('8', '8'), ('9', '9'), ('0', '0'), ('q', 'q'), ('w', 'w'), ('e', 'e'), ('r', 'r'), ('t', 't'), ('y', 'y'), ('a', 'a'), ('s', 's'), ('d', 'd'), ('f', 'f'), ('g', 'g')], max_length=1)),
                ('added', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('retired', models.DateTimeField(blank=True, null=True)),
                ('group', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='labels', to='projects.labelgroup')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='labels', to='projects.project')),
            ],
            options={
                'ordering': ['number'],
            },
        ),
        migrations.CreateModel(
            name='Invitation',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('token_hash', models.CharField(max_length=64, unique=True)),
                ('role', models.CharField(blank=True, choices=[('annotator', 'Annotator'), ('reviewer', 'Reviewer'), ('researcher', 'Researcher')], max_length=10)),
                ('expires', models.DateTimeField()),
                ('project', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.CASCADE, to='projects.project')),
            ],
        ),
        migrations.CreateModel(
            name='Membership',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('role', models.CharField(choices=[('annotator', 'Annotator'), ('reviewer', 'Reviewer'), ('researcher', 'Researcher')], max_length=10)),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='memberships', to=settings.AUTH_USER_MODEL)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='members', to='projects.project')),
            ],
            options={
                'verbose_name': 'member',
                'constraints': [models.UniqueConstraint(fields=('project', 'user'), name='one_role_per_project')],
            },
        ),
        migrations.AddConstraint(
            model_name='labelgroup',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_group_per_name'),
        ),
        migrations.AddConstraint(
            model_name='label',
            constraint=models.UniqueConstraint(fields=('project', 'number'), name='one_label_per_number'),
        ),
        migrations.AddConstraint(
            model_name='label',
            constraint=models.UniqueConstraint(fields=('project', 'name'), name='one_label_per_name', violation_error_message='The project already has a label with this name.'),
        ),
        migrations.AddConstraint(
            model_name='label',
            constraint=models.UniqueConstraint(condition=models.Q(('shortcut', ''), _negated=True), fields=('project', 'shortcut'), name='one_label_per_shortcut', violation_error_message='Another label has this shortcut.'),
        ),
    ]
