from django.contrib.auth.views import LoginView, LogoutView
from django.urls import path

from frontend.views import exports, workspace

urlpatterns = [
    path("login/", LoginView.as_view(template_name="account/login.html"), name="login"),
    path("logout/", LogoutView.as_view(), name="logout"),
    path("p/<slug:slug>/label/", workspace.workspace, name="label"),
    path("p/<slug:slug>/review/", workspace.workspace, {"review": True}, name="review"),
    path("p/<slug:slug>/export/", exports.export, name="export"),
    path("p/<slug:slug>/export/download", exports.export_download, name="export-download"),
]
