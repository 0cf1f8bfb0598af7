import django.db.models.deletion
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('movies', '0001_initial'),
        ('projects', '0001_initial'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Revisit',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('label', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='projects.label')),
                ('movie', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='revisits', to='movies.movie')),
            ],
        ),
        migrations.CreateModel(
            name='Upload',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('file_name', models.CharField(max_length=255)),
                ('size', models.PositiveBigIntegerField(help_text='In bytes.')),
                ('fingerprint', models.CharField(blank=True, help_text="Any text that identifies the file's contents. With the same again, the upload resumes.", max_length=100)),
                ('split', models.CharField(blank=True, choices=[('train', 'training'), ('val', 'validation'), ('test', 'test')], max_length=5)),
                ('group', models.CharField(blank=True, max_length=100)),
                ('window', models.CharField(blank=True, help_text='As in 15:00-30:00.', max_length=50)),
                ('received', models.PositiveBigIntegerField(default=0, help_text='Bytes that are safely on disk.')),
                ('changed', models.DateTimeField(auto_now=True)),
                ('movie', models.ForeignKey(null=True, on_delete=django.db.models.deletion.CASCADE, related_name='+', to='movies.movie')),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='uploads', to='projects.project')),
                ('user', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
    ]
