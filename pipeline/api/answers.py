from django.urls import path
from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from pipeline.api import replies, requests
from pipeline.api.tasks import read_task
from pipeline.submit import submit


@extend_schema(request=requests.Submission, responses=replies.Receipt, tags=["tasks"])
@api_view(["POST"])
def answers(request: Request, slug: str) -> Response:
    """Stores the answers to a task, and returns a receipt."""
    _, ticket, sent = read_task(request, slug, requests.Submission)
    return Response(submit(ticket, sent))


urlpatterns = [path("answers", answers)]
