import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('projects', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Run',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('proposer', 'Proposer: fine-tune Faster R-CNN on confirmed boxes'), ('linker', 'Linker: train PersonNet on verified links')], max_length=20)),
                ('settings', models.JSONField(blank=True, default=dict, help_text='Empty takes the defaults.')),
                ('seed', models.PositiveIntegerField(default=0)),
                ('code_version', models.CharField(editable=False, max_length=100)),
                ('weights', models.CharField(editable=False, help_text='Set once it has finished.', max_length=300)),
                ('scores', models.JSONField(default=dict, editable=False)),
                ('created', models.DateTimeField(auto_now_add=True)),
                ('project', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='runs', to='projects.project')),
            ],
            options={
                'verbose_name': 'training run',
            },
        ),
    ]
