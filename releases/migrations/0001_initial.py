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
            name='Import',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('file_names', models.JSONField(editable=False)),
                ('proposals', models.BooleanField(default=False, help_text='The labels are to verify, not ground truth.')),
                ('split', models.CharField(blank=True, choices=[('train', 'training'), ('val', 'validation'), ('test', 'test')], help_text='Without it, movies keep theirs, names like val.csv give it, and the rest is training.', max_length=5)),
                ('movie', models.CharField(blank=True, help_text='Only if the files are for one movie, and do not name it.', max_length=200)),
                ('replace', models.BooleanField(default=False, help_text="Where they differ. People's work is never replaced.", verbose_name='replace earlier imports')),
                ('report', models.JSONField(editable=False, null=True)),
                ('confirmed', models.BooleanField(default=False, editable=False)),
                ('imported', models.DateTimeField(editable=False, null=True)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='imports', to='projects.project')),
            ],
            options={
                'ordering': ['-pk'],
            },
        ),
        migrations.CreateModel(
            name='Release',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('name', models.CharField(help_text='Such as v1.0.', max_length=50, validators=[django.core.validators.RegexValidator('^[A-Za-z0-9][A-Za-z0-9_.-]*\\Z', 'Start with a letter or digit, and use only those, dots, hyphens and underscores.')])),
                ('notes', models.TextField(blank=True, help_text='For the data sheet: where the footage is from, consent, licence, intended use.', max_length=10000)),
                ('min_examples', models.PositiveIntegerField(default=25, help_text='A class is scored if it has this many examples in both validation and test.', validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(1000000)], verbose_name='examples for a benchmark class')),
                ('sha256', models.CharField(blank=True, editable=False, help_text='Empty until frozen.', max_length=64)),
                ('frozen', models.DateTimeField(editable=False, null=True)),
                ('summary', models.JSONField(default=dict, editable=False)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='releases', to='projects.project')),
            ],
            options={
                'ordering': ['-pk'],
                'constraints': [models.UniqueConstraint(fields=('project', 'name'), name='one_release_per_name')],
            },
        ),
    ]
