from typing import Any

from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import replies, serializers
from annotation.tickets import read_ticket
from consensus.ballots import Stage
from pipeline.submitting import submit
from projects.access import Right, project_for


@extend_schema(request=serializers.Submission, responses=replies.Receipt, tags=["tasks"])
@api_view(["POST"])
def answers(request: Request, slug: str) -> Response:
    """Stores the answers to a task, and returns a receipt."""
    project = project_for(request.user, slug, Right.LABEL)
    sent = serializers.read(serializers.Submission, request.data)
    user_id: Any = request.user.pk
    ticket = read_ticket(sent["ticket"], user_id, project.pk)
    if ticket.stage == Stage.REVIEW:
        project_for(request.user, slug, Right.REVIEW)
    return Response(submit(ticket, sent))


urlpatterns = [path("answers", answers)]
