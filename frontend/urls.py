from django.urls import path

from frontend.views import workspace

urlpatterns = [
    path("p/<slug:slug>/label/", workspace.workspace, name="label"),
    path("p/<slug:slug>/review/", workspace.workspace, {"review": True}, name="review"),
]
