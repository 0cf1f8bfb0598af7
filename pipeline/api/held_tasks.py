from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.queue.tickets import read_ticket
from annotation.queue.unchanged import unchanged
from pipeline.api import replies, requests
from projects.access import Right, project_for


@extend_schema(request=requests.Tickets, responses=replies.Unchanged)
@api_view(["POST"])
def unchanged_tasks(request: Request, slug: str) -> Response:
    """Says cheaply which tasks are surely up to date, and so need no check. It changes nothing.

    It can say so only of propose and verify tasks that the caller still holds.
    """
    project = project_for(request.user, slug, Right.LABEL)
    user_id: Any = request.user.pk
    sent = requests.read(requests.Tickets, request.data)["tickets"]
    tickets = [read_ticket(ticket, user_id, project.pk) for ticket in sent]
    return Response({"unchanged": unchanged(tickets, user_id, project.pk)})
