"""What the audit trail calls each request. One that is not named here is recorded under its route."""

import re
from typing import Any

from django.http import HttpRequest
from django.urls import ResolverMatch

# Labelling, whose answers are their own record, and steps that change nothing of a project.
ROUTINE = re.compile(r"tasks/.*|answers|uploads.*|runs/check|statistics/|(admin/)?log(in|out)/|")

# By what follows the project in the route. The page and the API often share one.
ACTIONS = {
    "POST join/*": "Accepted an invitation",
    "POST reset/*/*": "Used a password reset link",
    "POST account": "Made an API token",
    "POST account/password": "Changed their password",
    "POST admin/password_change": "Changed their password",
    "POST account/tokens/*/revoke": "Revoked an API token",
    "POST new": "Made a project",
    "POST protocol": "Chose a protocol",
    "POST vocabulary": "Set the groups' limits",
    "POST vocabulary/replace": "Replaced the vocabulary",
    "POST sample": "Added a movie",
    "POST movies": "Added a movie",
    "POST movies/*/retry": "Retried a movie's jobs",
    "POST invite": "Made an invitation",
    "POST enlist": "Joined the team",
    "POST browse": "Changed a label's examples",
    "POST quality/annotators/*": "Set an annotator aside",
    "POST quality/gold": "Withdrew gold questions",
    "POST quality/notes/label": "Added a label, or asked about one again",
    "POST quality/flagged": "Decided on flagged keyframes",
    "POST quality/flagged/excluded": "Decided on flagged keyframes",
    "POST import": "Uploaded an import",
    "POST imports": "Uploaded an import",
    "POST import/*": "Confirmed an import",
    "POST imports/*/confirm": "Confirmed an import",
    "DELETE imports/*": "Discarded an import",
    "POST export/releases": "Froze a release",
    "POST releases": "Froze a release",
    "GET export/download": "Exported",
    "GET exports/*.*": "Exported",
    "POST scores": "Uploaded detections to score",
    "POST scores/*/delete": "Deleted a score",
    "DELETE scores/*": "Deleted a score",
    "POST scores/mistakes/*/send": "Sent a person back to annotators",
    "POST train": "Started training",
    "POST train/*/again": "Started training",
    "POST runs": "Started training",
    "POST train/*/cancel": "Cancelled training",
    "POST runs/*/cancel": "Cancelled training",
    "POST train/*/resume": "Resumed training",
    "POST runs/*/resume": "Resumed training",
    "POST train/*/delete": "Deleted a training run",
    "DELETE runs/*": "Deleted a training run",
    "GET runs/*/weights": "Downloaded a model's weights",
    "POST train/*/suggest": "Let a model suggest labels",
    "PUT runs/*/suggestions": "Let a model suggest labels",
    "DELETE runs/*/suggestions": "Stopped a model's suggestions",
    "POST train/*/predict": "Started a prediction",
    "POST runs/*/predictions": "Started a prediction",
    "GET predictions/*/*": "Downloaded or watched a prediction",
    "POST train/predictions/*/delete": "Deleted a prediction",
    "DELETE predictions/*": "Deleted a prediction",
}
# Where a form's second button does the opposite.
BUTTONS = {
    ("POST import/*", "discard"): "Discarded an import",
    ("POST quality/annotators/*", "restore"): "Restored an annotator",
    ("POST quality/notes/label", "declare"): "Said that a label does not occur where nobody was asked",
    ("POST quality/notes/label", "undeclare"): "Took back that a label does not occur where nobody was asked",
    ("POST train/*/suggest", "stop"): "Stopped a model's suggestions",
}
ADMIN_VERBS = {"add": "Added", "change": "Changed", "delete": "Deleted"}


def short_route(match: ResolverMatch) -> str:
    route = re.sub(r"^(p|api/projects)/<slug:slug>/", "", match.route)
    return re.sub(r"\(\?P<.*?\)|<.*?>", "*", route).replace("\\Z", "").replace("\\", "")


def action_of(request: HttpRequest, match: ResolverMatch) -> str:
    if model_admin := getattr(match.func, "model_admin", None):
        return _in_admin(request, model_admin, str(match.url_name).rpartition("_")[2])
    key = f"{request.method} {short_route(match).rstrip('/')}"
    pressed = [words for (route, button), words in BUTTONS.items() if route == key and button in request.POST]
    return pressed[0] if pressed else ACTIONS.get(key, "Downloaded" if request.method == "GET" else key)


def _in_admin(request: HttpRequest, model_admin: Any, page: str) -> str:
    if request.method == "GET":
        return "Downloaded"
    things = str(model_admin.opts.verbose_name_plural)
    if page != "changelist":
        return f"{ADMIN_VERBS.get(page, page.capitalize())} {model_admin.opts.verbose_name}"
    chosen = model_admin.get_actions(request).get(request.POST.get("action"))
    said = str(chosen[2]).replace("%(verbose_name_plural)s", things).rstrip("…") if chosen else "Edit"
    return f"{things[0].upper()}{things[1:]}: {said}"
