"""What is deleted along with a row, although no foreign key leads to it."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from django.db.models import Model
from django.db.models.signals import post_delete

from jobs.models import Job
from movies.storage.removals import remove

Row = TypeVar("Row", bound=Model)


def goes_with(
    model: type[Row], job: str = "", files: Callable[[Row], Iterable[str]] = lambda row: ()
) -> None:
    """Names a row's kind of job, and its files in the media storage. An empty name is no file.

    A signal, because rows also go with their project, from an app that cannot import theirs.
    """

    def delete(instance: Row, **_: object) -> None:
        if job:
            Job.objects.filter(kind=job, subject=instance.pk).delete()
        for name in files(instance):
            remove(name)

    post_delete.connect(delete, sender=model, weak=False)
