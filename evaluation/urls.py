from django.urls import path

from evaluation import api

urlpatterns = [
    path("scores", api.Scores.as_view()),
    path("scores/<int:score_id>", api.OneScore.as_view()),
    path("statistics", api.statistics),
]
