from django.urls import path

from frontend.views.evaluation import mistakes, scores, statistics

urlpatterns = [
    path("scores/", scores.score_list, name="scores"),
    path("scores/<int:score_id>/", scores.score_page, name="score"),
    path("scores/<int:score_id>/delete/", scores.delete, name="score-delete"),
    path("scores/<int:score_id>/classes.csv", scores.download, name="score-csv"),
    path("scores/<int:score_id>/examples.svg", scores.examples_chart, name="score-chart"),
    path("scores/<int:score_id>/classes/<int:action_id>/", scores.class_page, name="score-class"),
    path("scores/<int:score_id>/classes/<int:action_id>.svg", scores.curve_chart, name="score-curve"),
    path("scores/mistakes/<int:mistake_id>/send/", mistakes.send, name="mistake-send"),
    path("statistics/", statistics.page, name="statistics"),
    path("statistics/<slug:name>.csv", statistics.download, name="statistics-csv"),
    path("statistics/<slug:name>.svg", statistics.chart, name="statistics-chart"),
]
