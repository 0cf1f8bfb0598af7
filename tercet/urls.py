from django.contrib import admin
from django.urls import include, path

from frontend.views.accounts import admin_login
from tercet.health import healthz, server_error

admin.autodiscover()

handler500 = server_error

urlpatterns = [
    path("healthz", healthz),
    path("admin/login/", admin_login),
    path("admin/", admin.site.urls),
    path("api/projects/<slug:slug>/", include("pipeline.api.tasks")),
    path("api/projects/<slug:slug>/", include("releases.api")),
    path("api/projects/<slug:slug>/", include("evaluation.api")),
    path("api/projects/<slug:slug>/", include("training.api")),
    path("api/", include("pipeline.api.movies")),
    path("media/", include("movies.views")),
    path("", include("frontend.urls")),
]
