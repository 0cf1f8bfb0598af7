from django.urls import path

from assistant import api

urlpatterns = [
    path("assistant", api.Assistant.as_view()),
    path("assistant/acceptance", api.Acceptance.as_view()),
]
