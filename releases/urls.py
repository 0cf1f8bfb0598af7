from django.urls import path

from releases import api
from releases.imports import api as imports
from releases.publication import download as publication

urlpatterns = [
    path("exports", api.exports),
    path("exports/frames", api.frames),
    path("exports/<str:name>.<str:suffix>", api.Download.as_view()),
    path("releases", api.Releases.as_view()),
    path("releases/<str:name>", api.release),
    path("releases/<str:name>/datasheet", api.Datasheet.as_view(), name="datasheet"),
    path("releases/<str:name>/changes", api.changes),
    path("releases/<str:name>/publication.zip", publication.Download.as_view()),
    path("imports", imports.Imports.as_view()),
    path("imports/<int:import_id>", imports.OneImport.as_view()),
    path("imports/<int:import_id>/confirm", imports.Confirmation.as_view()),
]
