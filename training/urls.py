from django.urls import path

from training import api
from training.prediction import lanes
from training.pushed.api import OnePush, Pushes

urlpatterns = [
    path("recipes", api.recipes),
    path("runs", api.Runs.as_view()),
    path("runs/check", api.check),
    path("runs/<int:run_id>", api.OneRun.as_view()),
    path("runs/<int:run_id>/cancel", api.cancel),
    path("runs/<int:run_id>/resume", api.resume),
    path("runs/<int:run_id>/weights", api.Weights.as_view(), name="run-weights"),
    path("runs/<int:run_id>/suggestions", api.Suggestions.as_view()),
    path("runs/<int:run_id>/predictions", api.Predictions.as_view()),
    path("runs/<int:run_id>/predictions/many", api.predict_many),
    path("pushes", Pushes.as_view()),
    path("pushes/<int:push_id>", OnePush.as_view()),
    path("predictions/<int:prediction_id>", api.OnePrediction.as_view()),
    path("predictions/<int:prediction_id>/keyframes", lanes.keyframes),
    path(
        "predictions/<int:prediction_id>/<str:file_name>",
        api.PredictionFile.as_view(),
        name="prediction-file",
    ),
]
