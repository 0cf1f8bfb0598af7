"""Sends every form and every API call that changes something, in an order in which each has work to do."""

import uuid
from collections.abc import Callable

from django.contrib.auth.models import User

from annotation.models import Rank
from benchmarks.doors.commands import PASSWORD
from benchmarks.doors.lab import Lab
from benchmarks.doors.reads import API, PAGES
from benchmarks.doors.timings import RIVAL_CYCLE
from benchmarks.doors.visitor import Visitor
from consensus.models import Truth
from movies.models import Keyframe
from tests.support.scenes import seeing

Work = Callable[..., None]  # does a queue's jobs


def label(admin: Visitor, lab: Lab) -> None:
    """An annotator answers and flags, and a reviewer sets a gold question."""
    annotator = admin.other(User.objects.get(username="simulated01"))

    def answer(visitor: Visitor, task: dict, body: Callable[[dict], dict], items: int | None = None) -> None:
        answers = [{"round": item["round"], **body(item)} for item in task["items"][:items]]
        sent = {"key": str(uuid.uuid4()), "ticket": task["ticket"], "seconds": 9, "answers": answers}
        visitor.call("POST", f"{API}/answers", RIVAL_CYCLE, **sent)

    def next_task() -> dict:
        return annotator.call("POST", f"{API}/tasks/next", RIVAL_CYCLE).json()["task"]

    truth = Truth.objects.earliest("pk")
    labels = [truth.label.number]
    task = admin.call("POST", f"{API}/tasks/next", review=True, box=truth.box_id).json()["task"]
    answer(admin, task, lambda item: {"yes": labels, "gold": True})
    answer(annotator, next_task(), lambda item: {"flag": "content"}, 1)
    for ending in ("renew", "release", "skip"):
        annotator.call("POST", f"{API}/tasks/{ending}", tasks=[next_task()["id"]])
    task = next_task()
    for route in ("check", "resume"):
        annotator.call("POST", f"{API}/tasks/{route}", ticket=task["ticket"])
    answer(annotator, task, seeing(task, labels))

    admin.post(f"{PAGES}/browse/", box=truth.box_id, label=truth.label_id)
    admin.get(f"{PAGES}/quality/gold/")
    admin.post(f"{PAGES}/quality/gold/", round=lab.project.rounds.filter(rank=Rank.GOLD)[0].pk, tracklet=1)
    flagged = Keyframe.objects.get(status=Keyframe.Status.FLAGGED).pk
    admin.get(f"{PAGES}/quality/flagged/")
    admin.post(f"{PAGES}/quality/flagged/", keyframe=flagged, decision="excluded")
    admin.post(f"{PAGES}/quality/flagged/excluded/", keyframe=flagged, decision="open")


def release_and_score(admin: Visitor, lab: Lab, work: Work) -> None:
    """Of two like requests, only one is left to the worker."""
    admin.post(f"{PAGES}/export/releases/", name="v3", min_examples=25)
    lab.project.releases.get(name="v3").delete()
    admin.call("POST", f"{API}/releases", name="v3")
    admin.post(f"{PAGES}/scores/mistakes/{{mistake}}/send/")
    with lab.file("detections.csv").open("rb") as file:
        admin.upload(f"{PAGES}/scores/", file=file, split="val", release="v1")
    admin.values["new"] = lab.project.scores.latest("pk").pk
    admin.call("DELETE", f"{API}/scores/{{new}}")
    with lab.file("detections.csv").open("rb") as file:
        admin.upload(f"{API}/scores", file=file, release="v1")
    work()
    admin.post(f"{PAGES}/scores/{{score}}/delete/")
    admin.post(f"{PAGES}/statistics/")
    lab.project.statistics.all().delete()


def train(admin: Visitor, lab: Lab) -> None:
    """Nothing here reaches a model: no worker takes the runs."""
    asked = {"release": "v1", "recipe": "frozen"}
    admin.call("POST", f"{API}/runs/check", **asked)
    admin.submit(f"{PAGES}/train/", "", asked)
    admin.submit(f"{PAGES}/train/{{run}}/again/", "", asked)
    for ending in ("cancel", "resume"):
        admin.values["new"] = admin.call("POST", f"{API}/runs", anyway=True, **asked).json()["id"]
        admin.call("POST", f"{API}/runs/{{new}}/{ending}")
        admin.post(f"{PAGES}/train/{{new}}/{ending}/")
    admin.call("DELETE", f"{API}/runs/{{new}}")
    admin.call("PUT", f"{API}/runs/{{run}}/suggestions")
    admin.post(f"{PAGES}/train/{{run}}/suggest/")
    admin.call("DELETE", f"{API}/runs/{{run}}/suggestions")
    admin.post(f"{PAGES}/train/predictions/{{prediction}}/delete/")
    admin.post(f"{PAGES}/train/{{run}}/predict/", movie=lab.filmed.pk)
    made = admin.call("POST", f"{API}/runs/{{run}}/predictions", movie=admin.values["long_movie"])
    admin.values["new"] = made.json()["id"]
    admin.call("DELETE", f"{API}/predictions/{{new}}")
    admin.post(f"{PAGES}/train/{{run}}/delete/")


def bring_footage(admin: Visitor, lab: Lab, work: Work) -> None:
    video = lab.file("video.mp4").read_bytes()
    admin.call("DELETE", f"{API}/uploads/{{upload}}")
    begun = admin.call("POST", f"{API}/uploads", file_name="video.mp4", size=len(video))
    admin.values["upload"] = begun.json()["id"]
    admin.send("PUT", f"{API}/uploads/{{upload}}", video, "application/octet-stream")
    admin.call("POST", f"{API}/movies", upload=admin.values["upload"])
    work("media")
    admin.post(f"{PAGES}/sample/")
    admin.post(f"{PAGES}/movies/{{movie}}/retry/")


def bring_labels(admin: Visitor, lab: Lab, work: Work) -> None:
    """The worker previews them. The import itself is timed as a command."""
    with lab.file("labels.csv").open("rb") as file:
        admin.upload(f"{PAGES}/import/", files=file, proposals=0)
    admin.values["import"] = lab.project.imports.latest("pk").pk
    admin.post(f"{PAGES}/import/{{import}}/", discard=1)
    with lab.file("labels.csv").open("rb") as file:
        admin.values["import"] = admin.upload(f"{API}/imports", files=file).json()["id"]
    work()
    admin.call("PATCH", f"{API}/imports/{{import}}")
    work()
    admin.call("POST", f"{API}/imports/{{import}}/confirm")
    admin.call("DELETE", f"{API}/imports/{{import}}")


def change_the_rules(admin: Visitor, lab: Lab, work: Work) -> None:
    """Each of these has every movie recounted, which the worker then does once."""
    admin.post(f"{PAGES}/protocol/", working="team", preset="paper")
    admin.post(f"{PAGES}/protocol/", working="team", preset="standard")
    admin.save(f"{PAGES}/vocabulary/", **{"form-1-limit": 4})
    admin.post(f"{PAGES}/quality/annotators/{{author}}/")
    work()
    movies = list(lab.project.movies.values_list("pk", flat=True))
    group = lab.project.groups.filter(required=False).earliest("pk").pk
    admin.post(f"{PAGES}/quality/notes/label/", name="juggle", group=group, movies=movies)


def manage_accounts(admin: Visitor) -> None:
    admin.post(
        "/new/",
        name="Second",
        interval_ms=1000,
        segment_ms=3000,
        subject="person",
        working="alone",
        vocabulary="ava",
    )
    admin.post("/p/second/vocabulary/replace/", vocabulary="own", pasted="sit\nstand")
    admin.post(f"{PAGES}/invite/", role="annotator")
    admin.post(f"{PAGES}/enlist/")
    admin.post("/account/", name="another script")
    admin.post("/account/tokens/{token}/revoke/")

    new = {"new_password1": f"{PASSWORD} 2", "new_password2": f"{PASSWORD} 2"}
    guest = admin.other(User.objects.get(username="simulated02"))
    guest.values["reset_form"] = guest.get("{reset}").location
    guest.post("{reset_form}", **new)
    guest.post("/logout/")
    guest.post("{join}", username="newcomer", password1=PASSWORD, password2=PASSWORD)
    guest.post("/login/", username="newcomer", password=PASSWORD)
    admin.other(User.objects.get(username="newcomer")).post(
        "/account/password/", old_password=PASSWORD, **new
    )
