from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import replies, serializers
from annotation.api import read_task
from pipeline.submitting import submit


@extend_schema(request=serializers.Submission, responses=replies.Receipt, tags=["tasks"])
@api_view(["POST"])
def answers(request: Request, slug: str) -> Response:
    """Stores the answers to a task, and returns a receipt."""
    _, ticket, sent = read_task(request, slug, serializers.Submission)
    return Response(submit(ticket, sent))


urlpatterns = [path("answers", answers)]
