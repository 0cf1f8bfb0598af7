"""The assistant's two kinds of job. They need the model, so `training` declares them and names them here."""

from typing import Literal

from jobs.kinds import JobKind, all_kinds

Role = Literal["fit", "describe"]
KINDS: dict[Role, JobKind] = {}


def job_to(role: Role) -> JobKind:
    """The one that fits works on a project, and the one that describes on a movie."""
    all_kinds()  # imports every app's jobs
    return KINDS[role]
