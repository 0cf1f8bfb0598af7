"""A finished run and a finished prediction, for tests that need no model behind them."""

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from training.models import Run
from training.prediction.names import VIDEO


def finished_run(project, release):
    run = Run.objects.create(project=project, kind="actions", recipe="frozen", release=release)
    run.weights = default_storage.save(f"runs/{run.pk}.safetensors", ContentFile(b"weights"))
    run.scores = {"metric": "frame-mAP", "score": 0.5, "current_score": None, "on_true_boxes": 0.75}
    run.save()
    return run


def finished_prediction(run, movie):
    prediction = run.predictions.create(movie=movie, threshold=0.5, finished=timezone.now(), sizes={VIDEO: 5})
    default_storage.save(f"{prediction.folder}/{VIDEO}.0", ContentFile(b"video"))
    return prediction
