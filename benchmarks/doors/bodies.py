"""What to send so that a request does its real work, where a form as it came, or nothing, is not enough."""

import uuid
from pathlib import Path
from typing import Any

from annotation.models import Rank
from benchmarks.doors.lab import Lab
from consensus.models import Truth
from movies.models import Keyframe
from pipeline.reopen import set_status
from projects.new_project import create_project
from tests.support.scenes import PASSWORD, STAND, drain, seeing


def bodies(lab: Lab) -> dict[str, Any]:
    """By the end of the address. It first puts in place what they refer to."""
    admin, project, values, truth = lab.admin, lab.project, lab.values, Truth.objects.earliest("pk")
    other = Truth.objects.filter(box__movie=truth.box.movie, box__time_ms__gt=120_000).earliest("pk")
    video, labels = Path("video.mp4"), Path("labels.csv")
    upload = {"file_name": video.name, "size": video.stat().st_size}
    values["upload"], uploaded = (admin.post("uploads", **upload).json()["id"] for _ in range(2))
    admin.client.put(f"{admin.api}/uploads/{uploaded}", video.read_bytes())
    with labels.open("rb") as file:
        values["import"] = admin.client.post(f"{admin.api}/imports", {"files": file}).json()["id"]
    admin.send(admin.next(review=True, box=truth.box_id), {"yes": [truth.label.number], "gold": True})
    set_status(truth.box.movie, [60_000], Keyframe.Status.FLAGGED)
    set_status(truth.box.movie, [90_000], Keyframe.Status.EXCLUDED)
    flagged, excluded = Keyframe.objects.filter(movie=truth.box.movie, time_ms__in=(60_000, 90_000))
    drain("labels")
    task = admin.next()
    answers = [{"round": item["round"], **seeing(task, [STAND])(item)} for item in task["items"]]
    admin.post(f"threads/{values['thread']}/read")
    why = {"text": "Why?"}
    new = "another long password"
    passwords = dict.fromkeys(("password1", "password2", "new_password1", "new_password2"), new)
    account = {"username": "new", "old_password": PASSWORD, **passwords}
    run, everything = {"release": "v1", "recipe": "frozen"}, {"select_across": 1, "_selected_action": 1}
    unfinished = {"run": admin.post("runs", anyway=True, **run).json()["id"]}
    lab.instead = {
        "cancel": unfinished,
        "resume": unfinished,
        "replace": (empty := {"slug": create_project("empty").slug}),
        "PUT labels": empty,
    }
    groups = {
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
        "tasks/follow": {"movie": truth.box.movie_id, "time": truth.box.time_ms, "box": truth.box.corners},
        "tasks/renew tasks/release tasks/skip": {"tasks": [task["id"]]},
        "answers": {"key": str(uuid.uuid4()), "ticket": task["ticket"], "seconds": 9, "answers": answers},
        "edits": {"key": str(uuid.uuid4()), "changes": [{"do": "name", "person": 0, "name": "Ada"}]},
        "uploads": upload,
        "uploads/{upload}": video.read_bytes(),
        "}/movies": {"upload": uploaded},
        "movies/{movie}": {"columns": {"treatment": "saline"}},
        "movies/columns/": {"shown": f'[[], {{"{truth.box.movie_id}": {{}}}}]'},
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
    return {ending: body for endings, body in groups.items() for ending in endings.split()}
