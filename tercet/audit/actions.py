"""What the audit trail calls each request. One that is not named here is recorded under its route."""

import re
from typing import Any

from django.http import HttpRequest
from django.urls import ResolverMatch

# Labelling, whose answers are their own record, and steps that change nothing of a project.
ROUTINE = re.compile(
    r"threads(/\*(/read|/messages)?)?|"
    r"tasks/.*|answers|hours/timeline|movies/\*/edits|uploads.*|runs/check|statistics/|similar/|(admin/)?log(in|out)/|"
)

# Each action's routes, by what follows the project in them. The page and the API often share one.
ROUTES = {
    "Accepted an invitation": ["POST join/*"],
    "Used a password reset link": ["POST reset/*/*"],
    "Made an API token": ["POST account"],
    "Changed their password": ["POST account/password", "POST admin/password_change"],
    "Revoked an API token": ["POST account/tokens/*/revoke"],
    "Made a project": ["POST new", "POST api/projects"],
    "Changed a project's settings": ["PATCH api/projects/*", "POST team", "POST settings"],
    "Deleted a project": ["DELETE api/projects/*"],
    "Deleted a movie": ["DELETE movies/*"],
    "Changed a movie": ["PATCH movies/*"],
    "Steered movies": ["POST movies/steer", "POST movies/*/steer"],
    "Took part in a question": ["POST questions/*"],
    "Moved movies between splits": ["PUT splits", "POST splits"],
    "Changed a label": ["PATCH labels/*", "POST vocabulary/*", "POST vocabulary/*/edit"],
    "Changed a member": ["PUT members", "POST team/*"],
    "Removed a member": ["DELETE members/*"],
    "Retried a project's jobs": ["POST work/retry"],
    "Chose a protocol": ["POST protocol"],
    "Set the groups' limits": ["POST vocabulary", "PUT groups"],
    "Replaced the vocabulary": ["POST vocabulary/replace", "PUT labels"],
    "Changed whom a project labels": ["POST individuals"],
    "Changed movies' columns": ["POST movies/columns"],
    "Added a movie": ["POST sample", "POST movies"],
    "Retried a movie's jobs": ["POST movies/*/retry"],
    "Made an invitation": ["POST invite", "POST invitations"],
    "Withdrew an invitation": ["POST team/withdraw", "DELETE invitations/*"],
    "Changed the guide": ["POST vocabulary/guide", "POST threads/*/guide"],
    "Downloaded people's hours": ["GET team/hours.csv", "GET hours.csv"],
    "Joined the team": ["POST enlist"],
    "Changed a label's examples": ["POST browse"],
    "Set an annotator aside": ["POST quality/annotators/*"],
    "Withdrew gold questions": ["POST quality/gold"],
    "Added a label, or asked about one again": [
        "POST quality/notes/label",
        "POST labels",
        "POST labels/*/ask",
    ],
    "Decided on flagged keyframes": ["POST quality/flagged", "POST quality/flagged/excluded"],
    "Uploaded an import": ["POST import", "POST imports"],
    "Confirmed an import": ["POST import/*", "POST imports/*/confirm"],
    "Discarded an import": ["DELETE imports/*"],
    "Froze a release": ["POST export/releases", "POST releases"],
    "Exported": ["GET export/download", "GET exports/*.*"],
    "Downloaded a release to publish": [
        "GET export/releases/*/publication.zip",
        "GET releases/*/publication.zip",
    ],
    "Had a movie's ground truth drawn on": ["POST movies/*/downloads"],
    "Downloaded footage": ["GET movies/*/clip.mp4", "GET movies/*/drawn.mp4"],
    "Uploaded detections to score": ["POST scores"],
    "Deleted a score": ["POST scores/*/delete", "DELETE scores/*"],
    "Sent a person back to annotators": ["POST scores/mistakes/*/send"],
    "Turned the assistant on": ["POST assistant/on"],
    "Turned the assistant off": ["POST assistant/off"],
    "Changed the assistant's settings": ["POST assistant/target", "PUT assistant"],
    "Retried the assistant's jobs": ["POST assistant/retry"],
    "Accepted the model's labels": ["POST assistant/accept", "PUT assistant/acceptance"],
    "Withdrew the model's labels": ["POST assistant/withdraw", "DELETE assistant/acceptance"],
    "Started training": ["POST train", "POST train/*/again", "POST runs"],
    "Cancelled training": ["POST train/*/cancel", "POST runs/*/cancel"],
    "Resumed training": ["POST train/*/resume", "POST runs/*/resume"],
    "Deleted a training run": ["POST train/*/delete", "DELETE runs/*"],
    "Downloaded a model's weights": ["GET runs/*/weights"],
    "Let a model suggest labels": ["POST train/*/suggest", "PUT runs/*/suggestions"],
    "Stopped a model's suggestions": ["DELETE runs/*/suggestions"],
    "Started a prediction": [
        "POST train/*/predict",
        "POST runs/*/predictions",
        "POST runs/*/predictions/many",
    ],
    "Downloaded or watched a prediction": ["GET predictions/*/*"],
    "Pushed a model's detections": ["POST train/pushed", "POST pushes"],
    "Deleted a pushed model": ["DELETE pushes/*"],
    "Deleted a prediction": ["POST train/predictions/*/delete", "DELETE predictions/*"],
}
ACTIONS = {route: action for action, routes in ROUTES.items() for route in routes}
# Where a form's second button does the opposite.
BUTTONS = {
    ("POST questions/*", "guide"): "Changed the guide",
    ("POST team/*", "remove"): "Removed a member",
    ("POST train/pushed", "delete"): "Deleted a pushed model",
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
