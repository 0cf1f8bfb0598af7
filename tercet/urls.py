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
    path("api/", include("frontend.api.urls")),
    path("api/", include("pipeline.urls")),
    path("api/projects/<slug:slug>/", include("assistant.urls")),
    path("api/projects/<slug:slug>/", include("timeline.urls")),
    path("api/projects/<slug:slug>/", include("releases.urls")),
    path("api/projects/<slug:slug>/", include("evaluation.urls")),
    path("api/projects/<slug:slug>/", include("training.urls")),
    path("media/", include("movies.urls")),
    path("", include("frontend.urls")),
]
