from jobs.attempts import Attempt
from jobs.kinds import job_kind
from releases.freezing import freeze
from releases.models import Release


@job_kind("Freeze release", queue="labels")
def freeze_release(attempt: Attempt, release_id: int) -> None:
    if release := Release.objects.filter(pk=release_id, sha256="").first():
        freeze(release, attempt.writing)
