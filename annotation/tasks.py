"""Workers look in each app's `tasks` for its jobs."""

from annotation.summaries import summarise_project

__all__ = ["summarise_project"]
