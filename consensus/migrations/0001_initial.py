import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('detection', '0001_initial'),
        ('projects', '0001_initial'),
    ]

    operations = [
        migrations.CreateModel(
            name='Truth',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('source', models.CharField(help_text='The preset that made it, or review or import.', max_length=10)),
                ('box', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='truth', to='detection.box')),
                ('label', models.ForeignKey(on_delete=django.db.models.deletion.RESTRICT, related_name='truth', to='projects.label')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('box', 'label'), name='one_truth_per_label')],
            },
        ),
    ]
