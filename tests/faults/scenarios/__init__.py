"""For each kind of job: work of that kind, and what must be true once it is done.

A scenario is named after its kind. It queues the work, yields until every job has ended, and then checks the
result. They run in the order of these modules, and within one, later scenarios build on earlier ones.
"""

from tests.faults.scenarios import assisted_project, film_project, unknown_subject
from tests.faults.scenarios.registry import SCENARIOS

__all__ = ["SCENARIOS", "assisted_project", "film_project", "unknown_subject"]
