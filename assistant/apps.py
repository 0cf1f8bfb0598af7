from collections.abc import Callable
from importlib import import_module
from typing import Any

from django.apps import AppConfig


class AssistantConfig(AppConfig):
    name = "assistant"

    def ready(self) -> None:
        from pipeline.models import movie_requeued, work_wanted

        work_wanted.connect(_when_needed("provide_work"), weak=False)
        movie_requeued.connect(_when_needed("notice_movie"), weak=False)


def _when_needed(name: str) -> Callable[..., Any]:
    """Importing the receivers now would load numpy for every command."""
    return lambda **sent: getattr(import_module("assistant.questions"), name)(**sent)
