from django.core.exceptions import PermissionDenied
from django.http import HttpRequest

from projects.access import Right, project_for, rights_in
from projects.models import Project
from timeline.lane_views import SEES_LABELS


def results_project(request: HttpRequest, slug: str) -> Project:
    """For those who may see the ground truth. Annotators stay blind to it."""
    project = project_for(request.user, slug, Right.VIEW)
    if not rights_in(request.user, project) & SEES_LABELS:
        raise PermissionDenied("Only reviewers, researchers and admins may see the ground truth.")
    return project
