"""What the site's settings pages do, for scripts."""

from django.urls import path

from frontend.api import ground_truth, hours, labels, members, projects, work

urlpatterns = [
    path("projects", projects.Projects.as_view()),
    path("projects/<slug:slug>", projects.OneProject.as_view()),
    path("projects/<slug:slug>/splits", projects.splits),
    path("projects/<slug:slug>/labels", labels.Labels.as_view()),
    path("projects/<slug:slug>/labels/<int:number>", labels.one_label),
    path("projects/<slug:slug>/labels/<int:number>/ask", labels.ask_about),
    path("projects/<slug:slug>/groups", labels.group),
    path("projects/<slug:slug>/members", members.Members.as_view()),
    path("projects/<slug:slug>/members/<int:user_id>", members.one_member),
    path("projects/<slug:slug>/invitations", members.Invitations.as_view()),
    path("projects/<slug:slug>/invitations/<int:invitation_id>", members.one_invitation),
    path("projects/<slug:slug>/hours", hours.hours),
    path("projects/<slug:slug>/hours.csv", hours.download),
    path("projects/<slug:slug>/hours/timeline", hours.timeline_time),
    path("projects/<slug:slug>/ground-truth", ground_truth.GroundTruth.as_view()),
    path("projects/<slug:slug>/work", work.unfinished),
    path("projects/<slug:slug>/work/retry", work.retry_failed),
]
