from django.urls import path

from movies import piece_views, views

urlpatterns = [
    path("movies/<int:movie_id>/<int:time_ms>.jpg", views.still),
    path("movies/<int:movie_id>/stills/<int:start_ms>-<int:end_ms>", views.stills),
    path("movies/<int:movie_id>/<int:start_ms>-<int:end_ms>.mp4", views.clip),
    path("movies/<int:movie_id>/pieces/<int:start_ms>-<int:end_ms>.mp4", piece_views.piece),
]
