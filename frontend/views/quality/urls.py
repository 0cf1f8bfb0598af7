from django.urls import path

from frontend.views.quality import dashboard, flags, gold, notes, truth
from movies.models import Keyframe

urlpatterns = [
    path("browse/", truth.browser, name="browse"),
    path("quality/", dashboard.progress, name="quality"),
    path("quality/annotators/", dashboard.annotators, name="quality-annotators"),
    path("quality/annotators/<int:user_id>/", dashboard.annotator, name="quality-annotator"),
    path("quality/classes/", dashboard.classes, name="quality-classes"),
    path("quality/gold/", gold.gold, name="quality-gold"),
    path("quality/notes/", notes.notes, name="quality-notes"),
    path("quality/notes/label/", notes.add_label, name="quality-add-label"),
    path("quality/notes.csv", notes.download, name="quality-notes-csv"),
    path("quality/flagged/", flags.flagged, name="quality-flagged"),
    path(
        "quality/flagged/excluded/", flags.flagged, {"status": Keyframe.Status.EXCLUDED}, "quality-excluded"
    ),
    path("quality/<slug:name>.csv", dashboard.download, name="quality-csv"),
    path("quality/<slug:name>.svg", dashboard.chart, name="quality-chart"),
]
