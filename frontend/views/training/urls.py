from django.urls import path

from frontend.views.training import runs, train_tab

urlpatterns = [
    path("", train_tab.train, name="train"),
    path("check/", train_tab.check, name="train-check"),
    path("<int:run_id>/", runs.run_page, name="run"),
    path("<int:run_id>/again/", train_tab.train, name="run-again"),
    path("<int:run_id>/<slug:name>.svg", runs.curve, name="run-curve"),
    path("<int:run_id>/cancel/", runs.cancel, name="run-cancel"),
    path("<int:run_id>/resume/", runs.resume, name="run-resume"),
    path("<int:run_id>/delete/", runs.delete, name="run-delete"),
    path("<int:run_id>/suggest/", runs.suggest, name="run-suggest"),
    path("<int:run_id>/predict/", runs.predict, name="run-predict"),
    path("predictions/<int:prediction_id>/", runs.prediction_page, name="prediction"),
    path("predictions/<int:prediction_id>/delete/", runs.delete_prediction, name="prediction-delete"),
]
