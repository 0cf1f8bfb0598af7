"""Sends the admin's forms, and ends by deleting the project."""

from django.contrib.auth.models import User

from benchmarks.doors.commands import PASSWORD
from benchmarks.doors.lab import Lab
from benchmarks.doors.visitor import Visitor

CHANGED = (
    "auth/user/{author}",
    "projects/project/{project}",
    "projects/membership/{member}",
    "projects/label/{label}",
    "projects/labelgroup/{group}",
    "movies/movie/{long_movie}",
)
DELETED = (
    "projects/membership/{member}",
    "projects/invitation/{invitation}",
    "projects/labelgroup/{group}",
    "training/run/{linker_run}",
)
# One for each list, on all of its rows.
ACTIONS = {
    "movies/movie": "split_by_seed",
    "jobs/job": "retry_jobs",
    "projects/auditentry": "download",
    "training/run": "stop",
}


def administer(admin: Visitor, lab: Lab) -> None:
    passwords = {"password1": PASSWORD, "password2": PASSWORD}
    for row in CHANGED:
        admin.save(f"/admin/{row}/change/")
    for model, action in ACTIONS.items():
        admin.submit(
            f"/admin/{model}/",
            action,
            {"action": action, "index": 0, "select_across": 1, "_selected_action": 1},
        )
    admin.save("/admin/auth/user/add/", username="added", **passwords)
    admin.save("/admin/auth/user/{author}/password/", **passwords)
    added, project = User.objects.get(username="added"), lab.project.pk
    admin.save("/admin/projects/membership/add/", user=added.pk, project=project, role="annotator")
    admin.save("/admin/projects/labelgroup/add/", project=project, name="Added")
    admin.save("/admin/projects/label/add/", group=lab.project.groups.get(name="Added").pk, name="added")
    for row in DELETED:
        admin.save(f"/admin/{row}/delete/")
    admin.save("/admin/movies/movie/{long_movie}/delete/", sure="on")
    admin.save("/admin/projects/project/{project}/delete/", sure="on")
    lab.admin.set_password(PASSWORD)
    lab.admin.save()
    admin = admin.other(lab.admin)
    admin.post(
        "/admin/password_change/", old_password=PASSWORD, new_password1=PASSWORD, new_password2=PASSWORD
    )
    admin.post("/admin/logout/")
