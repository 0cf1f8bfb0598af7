from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

from projects.access import Right, project_for


@ensure_csrf_cookie
def workspace(request: HttpRequest, slug: str, review: bool = False) -> HttpResponse:
    project = project_for(request.user, slug, Right.REVIEW if review else Right.LABEL)
    return render(request, "workspace.html", {"project": project, "review": review})
