from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from frontend.views import accounts, exports, home, joining, movie, project, setup, workspace

urlpatterns = [
    path("login/", LoginView.as_view(template_name="account/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("join/<str:secret>/", joining.join, name="join"),
    path("reset/<uidb64>/<token>/", accounts.ResetPassword.as_view(), name="reset"),
    path("account/", accounts.account, name="account"),
    path("account/password/", accounts.ChangePassword.as_view(), name="password"),
    path("account/tokens/<int:token_id>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("", home.home, name="home"),
    path("new/", setup.new_project, name="new-project"),
    path("p/<slug:slug>/", project.overview, name="project"),
    path("p/<slug:slug>/protocol/", setup.protocol, name="protocol"),
    path("p/<slug:slug>/vocabulary/", setup.vocabulary, name="vocabulary"),
    path("p/<slug:slug>/vocabulary/replace/", setup.new_vocabulary, name="replace-vocabulary"),
    path("p/<slug:slug>/sample/", project.sample, name="sample"),
    path("p/<slug:slug>/invite/", project.invite, name="invite"),
    path("p/<slug:slug>/enlist/", project.enlist, name="enlist"),
    path("p/<slug:slug>/movies/<int:movie_id>/", movie.movie_page, name="movie"),
    path("p/<slug:slug>/movies/<int:movie_id>/retry/", movie.retry_jobs, name="retry"),
    path("p/<slug:slug>/", include("frontend.views.quality.urls")),
    path("p/<slug:slug>/label/", workspace.workspace, name="label"),
    path("p/<slug:slug>/review/", workspace.workspace, {"review": True}, name="review"),
    path("p/<slug:slug>/export/", exports.export, name="export"),
    path("p/<slug:slug>/export/download", exports.export_download, name="export-download"),
]
