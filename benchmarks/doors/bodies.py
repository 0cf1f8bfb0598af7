"""What each door needs in order to do its real work. The tables go by the end of a door's name."""

import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any

from annotation.models import Rank
from assistant import decisions
from benchmarks.doors.lab import Lab
from consensus.models import Truth
from movies.models import Keyframe
from projects.new_project import create_project
from tests.support.scenes import PASSWORD, STAND, TALK, seeing
from training.models import Prediction


def ending_in(table: dict[str, Any], door: str, default: Any) -> Any:
    """A key holds one or more endings. In them, "_" stands for a space."""
    found = (one for key, one in table.items() if door.replace(" ", "_").endswith(tuple(key.split())))
    return next(found, default)


def changes(lab: Lab) -> dict[str, Callable[[], dict[str, Any] | None]]:
    """What to do first. It may return other values for the address."""
    admin, project, pushed = lab.admin, lab.project, Prediction.objects.filter(push=lab.values["push"])
    run = {"release": "v1", "recipe": "frozen", "anyway": True}
    return {
        "0.jpg 0-1000 1500.mp4 end=1 drawn.mp4": lambda: {"movie": lab.filmed},
        "cancel/ cancel resume/ {run}/resume": lambda: {"run": admin.post("runs", **run).json()["id"]},
        "replace/ PUT_/api/projects/{slug}/labels": lambda: {"slug": create_project("empty").slug},
        "{prediction}/keyframes": lambda: {"prediction": pushed.get(movie=lab.values["movie"]).pk},
        "assistant/on/ PUT_/api/projects/{slug}/assistant": lambda: decisions.turn(project, False),
        "accept/ PUT_/api/projects/{slug}/assistant/acceptance tasks/next accept_the_rest()": lambda: (
            decisions.withdraw(project)
        ),
    }


def bodies(lab: Lab) -> dict[str, Any]:
    """Where a form as it came, or nothing, is not enough. It first puts in place what they refer to."""
    admin, project, values = lab.admin, lab.project, lab.values
    truths = Truth.objects.filter(box__movie=values["movie"])
    truth, other = truths.earliest("pk"), truths.filter(box__time_ms__gt=120_000).earliest("pk")
    video, labels = Path("video.mp4"), Path("labels.csv")
    upload = {"file_name": video.name, "size": video.stat().st_size}
    values["upload"], uploaded = (admin.post("uploads", **upload).json()["id"] for _ in range(2))
    admin.client.put(f"{admin.api}/uploads/{uploaded}", video.read_bytes())
    admin.send(admin.next(review=True, box=truth.box_id), {"yes": [truth.label.number], "gold": True})
    flagged, excluded = Keyframe.objects.filter(movie=truth.box.movie, time_ms__in=(60_000, 90_000))
    bout = {"person": other.box.person, "first": other.box.time_ms, "last": other.box.time_ms + 5000}
    like = {"movie": values["movie"], "label": other.label.number} | bout
    admin.client.post(f"/p/{project.slug}/similar/", like)
    task = admin.next()
    answers = [{"round": item["round"], **seeing(task, [STAND])(item)} for item in task["items"]]
    admin.post(f"threads/{values['thread']}/read")
    why = {"text": "Why?"}
    new = "another long password"
    passwords = dict.fromkeys(("password1", "password2", "new_password1", "new_password2"), new)
    account = {"username": "new", "old_password": PASSWORD, **passwords}
    run, everything = {"release": "v1", "recipe": "frozen"}, {"select_across": 1, "_selected_action": 1}
    return {
        "{join} {reset} password/ password_change/ user/add/": account,
        "/login/": {"username": "admin", "password": PASSWORD},
        "/new/ /account/": {"name": "New", "working": "alone", "vocabulary": "ava"},
        "replace/": {"vocabulary": "ava"},
        "statistics/": {},
        "protocol/": {"working": "team", "preset": "paper"},
        "vocabulary/": {"form-1-limit": 4},
        "assistant/target/": {"target": 80},
        "assistant/accept/": {"all": 1},
        "/assistant": {"on": True},
        "/api/projects": {"slug": "new"},
        "projects/{slug}": {"preset": "paper"},
        "/splits /splits/": {"seed": 1},
        "/labels": {"labels": [{"name": "juggle"}]},
        "labels/1": {"retired": True},
        "/groups": {"name": "filmed", "limit": 2},
        "/members": {"username": "filmed", "role": "reviewer"},
        "invite/": {"role": "annotator"},
        "team/withdraw/": {"invitation": values["invitation"]},
        "vocabulary/guide/": {"guide": "Label what you see."},
        "team/{author}/": {"let_through": 1},
        "hours/timeline": {"seconds": 60},
        "browse/": {"box": other.box_id, "label": other.label_id},
        "gold/": {"round": project.rounds.filter(rank=Rank.GOLD)[0].pk, "tracklet": 1},
        "notes/label/": {"name": "juggle", "group": values["group"], "movies": [truth.box.movie_id]},
        "flagged/": {"keyframe": flagged.pk, "decision": "excluded"},
        "excluded/": {"keyframe": excluded.pk, "decision": "open"},
        "import/ imports": {"files": labels},
        "releases/ releases": {"name": "v2"},
        "scores/ scores": {"file": Path("detections.csv"), "release": "v1"},
        "train/ again/ runs runs/check": run | {"anyway": True},
        "pushed/ pushes": {"file": Path("detections.csv"), "name": "outside", "threshold": 0.5},
        "predict/ predictions": {"movie": truth.box.movie_id},
        "tasks/check tasks/resume": {"ticket": task["ticket"]},
        "threads": {"key": str(uuid.uuid4()), "ticket": task["ticket"], "round": answers[0]["round"]} | why,
        "threads/{thread}": {"open": False},
        "{thread}/messages": {"key": str(uuid.uuid4())} | why,
        "{thread}/guide": why,
        "questions/{thread}/": {"do": "write"} | why,
        "steer/": {"do": "first", "movie": truth.box.movie_id},
        "tasks/unchanged": {"tickets": [task["ticket"]]},
        "tasks/follow": {"movie": lab.filmed, "time": 0, "box": truth.box.corners},
        "tasks/renew tasks/release tasks/skip": {"tasks": [task["id"]]},
        "answers": {"key": str(uuid.uuid4()), "ticket": task["ticket"], "seconds": 9, "answers": answers},
        "edits": {"key": str(uuid.uuid4()), "changes": [{"do": "label", "add": [TALK]} | bout]},
        "similar/": like,
        "uploads": upload,
        "uploads/{upload}": video.read_bytes(),
        "}/movies": {"upload": uploaded},
        "movies/{movie}": {"columns": {"treatment": "saline"}},
        "movies/columns/": {"column": "dose", "name": "drug"},
        "individuals/": {"kind": "boxes"},
        "membership/add/": {"user": admin.user.pk, "project": project.pk, "role": "annotator"},
        "label/add/ labelgroup/add/": {"project": project.pk, "group": values["group"], "name": "new"},
        "/delete/": {"sure": "on"},
        "movies/movie/": everything | {"action": "split_by_seed", "apply": 0},
        "membership/ invitation/ training/run/": everything | {"action": "delete_selected"},
        "run/add/": {"project": project.pk, "kind": "actions", "despite_warnings": "on"},
        "auditentry/": everything | {"action": "download"},
        "jobs/job/": everything | {"action": "retry_jobs"},
    }
