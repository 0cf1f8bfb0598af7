from django.contrib import admin
from django.contrib.auth.decorators import login_not_required
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.urls import include, path

from frontend.views.accounts import admin_login


@login_not_required
def healthz(request: HttpRequest) -> HttpResponse:
    with connection.cursor() as cursor:
        cursor.execute("SELECT 1")
    return HttpResponse("ok", content_type="text/plain")


urlpatterns = [
    path("healthz", healthz),
    path("admin/login/", admin_login),
    path("admin/", admin.site.urls),
    path("api/projects/<slug:slug>/", include("annotation.api")),
    path("api/projects/<slug:slug>/", include("pipeline.api")),
    path("api/projects/<slug:slug>/", include("releases.api")),
    path("api/projects/<slug:slug>/", include("evaluation.api")),
    path("api/", include("pipeline.movies_api")),
    path("media/", include("movies.media")),
    path("", include("frontend.urls")),
]
