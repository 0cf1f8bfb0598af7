from typing import Any

from django.db import migrations


def resume_movies(apps: Any, schema_editor: Any) -> None:
    """A subject that the proposer does not know no longer fails them."""
    jobs = apps.get_model("jobs", "Job").objects.filter(kind="propose_boxes", state="failed")
    jobs.filter(error__contains="” has no class “").update(state="queued", error="", crashes=0)


def say_which_mouse(apps: Any, schema_editor: Any) -> None:
    """“mouse” is now the animal. A project meant the device if its annotators mostly kept what was proposed."""
    projects = apps.get_model("projects", "Project")._base_manager.filter(subject__iexact="mouse")
    for project in projects.filter(whole_scene=False):
        kept = apps.get_model("detection", "Box").objects.filter(movie__project=project, confirmed=True, removed="")
        stock = kept.filter(origin="proposer", model__in=["faster-rcnn", "detr", "facebook/detr-resnet-50"])
        if 2 * stock.count() > kept.count() and not project.proposer.startswith("runs/"):
            projects.filter(pk=project.pk).update(subject="computer mouse")
        else:
            title = f"See whether to fine-tune the proposer: {project.name}"
            apps.get_model("jobs", "Job").objects.get_or_create(
                kind="teach_proposer", subject=project.pk, defaults={"title": title, "queue": "labels"}
            )


class Migration(migrations.Migration):

    dependencies = [
        ('detection', '0001_initial'),
        ('pipeline', '0003_earlier_late_labels'),
        ('projects', '0008_whole_scene'),
    ]

    operations = [
        migrations.RunPython(resume_movies, migrations.RunPython.noop),
        migrations.RunPython(say_which_mouse, migrations.RunPython.noop),
    ]
