from django.urls import path

from timeline import lane_views

urlpatterns = [
    path("movies/<int:movie_id>/timeline", lane_views.outline),
    path("movies/<int:movie_id>/timeline/keyframes", lane_views.keyframes),
]
