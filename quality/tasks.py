"""Workers look in each app's `tasks` for its jobs."""

from quality.summaries import summarise_project

__all__ = ["summarise_project"]
