from django.urls import path, register_converter
from django.urls.converters import IntConverter

from movies import piece_views, views


class IdConverter(IntConverter):
    regex = "[0-9]{1,18}"  # SQLite raises when a foreign key is compared with a longer one


register_converter(IdConverter, "id")

urlpatterns = [
    path("movies/<id:movie_id>/<int:time_ms>.jpg", views.still),
    path("movies/<id:movie_id>/stills/<int:start_ms>-<int:end_ms>", views.stills),
    path("movies/<id:movie_id>/<int:start_ms>-<int:end_ms>.mp4", views.clip),
    path("movies/<id:movie_id>/pieces/<int:start_ms>-<int:end_ms>.mp4", piece_views.piece),
]
