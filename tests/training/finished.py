"""A finished run and a finished prediction, for tests that need no model behind them."""

import json

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from training.models import Run
from training.prediction.names import TUBES, VIDEO


def finished_run(project, release):
    run = Run.objects.create(project=project, kind="actions", recipe="frozen", release=release)
    run.weights = default_storage.save(f"runs/{run.pk}.safetensors", ContentFile(b"weights"))
    run.scores = {"metric": "frame-mAP", "score": 0.5, "current_score": None, "on_true_boxes": 0.75}
    run.save()
    return run


def finished_prediction(run, movie, tubes=()):
    lines = "".join(json.dumps(tube) + "\n" for tube in tubes).encode()
    sizes = {VIDEO: 5, TUBES: len(lines)}
    prediction = run.predictions.create(movie=movie, threshold=0.5, finished=timezone.now(), sizes=sizes)
    default_storage.save(f"{prediction.folder}/{VIDEO}.0", ContentFile(b"video"))
    default_storage.save(f"{prediction.folder}/{TUBES}.0", ContentFile(lines))
    return prediction
