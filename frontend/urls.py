from django.contrib.auth.views import LogoutView
from django.urls import URLPattern, URLResolver, include, path

from frontend.views import (
    accounts,
    api_docs,
    assistant,
    exports,
    imports,
    individuals,
    invitations,
    movie,
    movie_columns,
    movie_downloads,
    project,
    releases,
    setup,
)
from frontend.views.evaluation import mistakes, scores, statistics
from frontend.views.quality import dashboard, flags, gold, notes, truth
from frontend.views.training import runs, train_tab
from movies.models import Keyframe

train_pages = [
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

project_pages: list[URLPattern | URLResolver] = [
    path("", project.overview, name="project"),
    path("protocol/", setup.protocol, name="protocol"),
    path("vocabulary/", setup.vocabulary, name="vocabulary"),
    path("vocabulary/replace/", setup.new_vocabulary, name="replace-vocabulary"),
    path("individuals/", individuals.individuals_page, name="individuals"),
    path("movies/columns/", movie_columns.table, name="movie-columns"),
    path("movies/columns.csv", movie_columns.download, name="movie-columns-csv"),
    path("sample/", project.sample, name="sample"),
    path("invite/", project.invite, name="invite"),
    path("enlist/", project.enlist, name="enlist"),
    path("movies/<int:movie_id>/", movie.movie_page, name="movie"),
    path("movies/<int:movie_id>/retry/", movie.retry_jobs, name="retry"),
    path("movies/<int:movie_id>/downloads/", movie_downloads.downloads, name="movie-downloads"),
    path("movies/<int:movie_id>/clip.mp4", movie_downloads.clip, name="movie-clip"),
    path("movies/<int:movie_id>/drawn.mp4", movie_downloads.drawn, name="movie-drawn"),
    path("label/", project.workspace, name="label"),
    path("review/", project.workspace, {"review": True}, name="review"),
    path("import/", imports.imports, name="imports"),
    path("import/<int:import_id>/", imports.one_import, name="import"),
    path("export/", exports.export, name="export"),
    path("export/download", exports.export_download, name="export-download"),
    path("export/releases/", releases.releases, name="releases"),
    path("export/releases/<str:name>/", releases.release, name="release"),
    path("export/releases/<str:name>/changes/", releases.comparison, name="comparison"),
    path("assistant/", assistant.page, name="assistant"),
    path("assistant/curve.svg", assistant.chart, name="assistant-curve"),
    *(
        path(f"assistant/{name}/", assistant.decide, {"decision": name}, f"assistant-{name}")
        for name in assistant.DECISIONS
    ),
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
    path("train/", include(train_pages)),
]

urlpatterns = [
    path("login/", accounts.SignIn.as_view(), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("join/<str:secret>/", invitations.join, name="join"),
    path("reset/<uidb64>/<token>/", accounts.ResetPassword.as_view(), name="reset"),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.ChangePassword.as_view(), name="password"),
    path("account/tokens/<int:token_id>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("", project.home, name="home"),
    path("new/", setup.new_project, name="new-project"),
    path("p/<slug:slug>/", include(project_pages)),
    path("api/docs/", api_docs.documentation, name="api-docs"),
    path("api/schema", api_docs.schema, name="api-schema"),
]
