from django.urls import path

from timeline import lane_views
from timeline.edits import views as edit_views

urlpatterns = [
    path("movies/<int:movie_id>/timeline", lane_views.outline),
    path("movies/<int:movie_id>/timeline/keyframes", lane_views.keyframes),
    path("movies/<int:movie_id>/edits", edit_views.edits),
    path("movies/<int:movie_id>/individuals/<int:person>/matches", edit_views.matches),
]
