"""A project with one of everything, for tests that go to every address."""

from contextlib import contextmanager
from http.cookies import SimpleCookie
from uuid import uuid4

from django.contrib.contenttypes.models import ContentType
from django.db import connection, transaction
from django.test import Client

from evaluation.models import Mistake
from evaluation.stored_statistics import statistics_of
from frontend.views.accounts import reset_link
from jobs.models import Job
from pipeline.models import Upload
from projects.audit import record_from_shell
from projects.invitations import invite
from projects.models import AuditEntry, Invitation, Project
from projects.tokens import create_api_token
from releases.freeze import freeze_now
from tests.evaluation.uploads import scored
from tests.support.scenes import RIGHT, STAND, Person, cut_movie, place_people, use_preset
from tests.support.videos import make_video
from tests.training.finished import finished_prediction, finished_run


def furnish(project, admin, folder, name):
    """Everything that takes free text is called `name`. Returns the values that addresses are made of."""
    project.name = name
    use_preset(project, "solo")
    project.labels.filter(number=STAND).update(name=name, definition=name)
    project.groups.filter(name="Pose").update(name=name)
    spare_group = project.groups.create(name=f"{name}2")
    movie = place_people(cut_movie(project, make_video(folder / f"{name.replace('/', '')}.mp4", 2)))
    project.movies.update(group=name)
    author = Person(project, name, "annotator")
    task = author.next()
    asked = {"key": str(uuid4()), "ticket": task["ticket"], "round": task["items"][0]["round"], "text": name}
    thread = author.post("threads", **asked).json()
    sent = author.send(task, {"yes": [STAND], "other": True, "note": name})
    assert sent.status_code == 200, sent.content
    create_api_token(admin.user, name)
    release = freeze_now(project, "v1", name)
    score = scored(admin, [(movie.name, 0, *RIGHT, STAND, 0.9)], split="train", name=name)
    statistics_of(project, None, "")
    record_from_shell(name, project.slug, name)
    run = finished_run(project, release)
    return {
        "slug": project.slug,
        "project": project.pk,
        "project_type": ContentType.objects.get_for_model(Project).pk,
        "movie": movie.pk,
        "author": author.user.pk,
        "thread": thread["id"],
        "member": author.user.memberships.get().pk,
        "token": admin.user.api_tokens.latest("pk").pk,
        "join": invite(project, "annotator"),
        "invitation": Invitation.objects.get().pk,
        "reset": reset_link(author.user),
        "label": project.labels.get(number=STAND).pk,
        "group": spare_group.pk,
        "action": STAND,
        "release": release.name,
        "upload": Upload.objects.create(project=project, user=admin.user, file_name=name, size=1).pk,
        "import": project.imports.create(file_names=[name]).pk,
        "score": score["id"],
        "mistake": Mistake.objects.first().pk,
        "job": Job.objects.first().pk,
        "entry": AuditEntry.objects.first().pk,
        "run": run.pk,
        "push": project.pushes.create(name=name, file_name=name).pk,
        "linker_run": project.runs.create(kind="linker").pk,
        "prediction": finished_prediction(run, movie).pk,
    }


@contextmanager
def undone(client):
    """Takes back whatever a request did. Gives a list of the statements that wrote."""
    writes, cookies = [], {name: cookie.value for name, cookie in client.cookies.items()}

    def watch(execute, sql, *rest):
        if sql.lstrip().startswith(("INSERT", "UPDATE", "DELETE")):
            writes.append(sql)
        return execute(sql, *rest)

    with transaction.atomic(), connection.execute_wrapper(watch):
        yield writes
        transaction.set_rollback(True)
    client.cookies = SimpleCookie(cookies)


def script_of(person):
    """A client with an API token of theirs, and no session."""
    return Client(headers={"Authorization": f"Bearer {create_api_token(person.user, 'script')}"})
