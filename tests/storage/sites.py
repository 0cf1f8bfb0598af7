"""A small site with something of everything, and ways to tell whether two sites are the same."""

from click.testing import CliRunner
from django.apps import apps
from django.core.management import call_command

from movies.storage.files import media
from releases.freeze import freeze_now
from tercet.cli import main
from tests.support.scenes import STAND, TALK, Person, cut_movie, finish, place_people, use_preset
from tests.support.videos import make_video

# Commands leave a trail, and what is on its way in or out is not backed up.
VOLATILE = ("projects.AuditEntry", "pipeline.Upload", "movies.Removal")
EXPORTS = [
    *(f"exports/{name}.zip?release=v1" for name in ("ava", "kinetics", "mot", "votes", "slowfast")),
    *("exports/mmaction2.zip?release=v1&frames=true", "exports/ava.zip", "exports/votes.zip"),
    "releases/v1/datasheet",
]


def fill(project, folder):
    """Returns the admin, who has labelled a movie and released it."""
    admin = Person(project, "Zoë")
    use_preset(project, "solo")
    place_people(cut_movie(project, make_video(folder / "hall.mp4", 3)), [(1e-07, 1 / 3, 0.4, 0.9)])
    finish([admin], STAND, TALK)
    freeze_now(project, "v1", notes='A "note"\twith \\N, 笔记 and\na second line')
    return admin


def tercet(*arguments, fails=False):
    result = CliRunner().invoke(main, [*map(str, arguments)], catch_exceptions=False)
    assert (result.exit_code != 0) == fails, result.output
    return result.output


def become_empty(settings, folder):
    """As a new installation is."""
    call_command("flush", interactive=False, verbosity=0)
    settings.MEDIA_ROOT = folder / "new media"


def all_rows():
    models = [
        model for model in apps.get_models(include_auto_created=True) if model._meta.label not in VOLATILE
    ]
    return {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in models}


def all_files():
    files = {}
    for name in media.names():
        with media.open(name) as file:
            files[name] = file.read()
    return files


def all_exports(client):
    responses = {route: client.get(f"/api/projects/lab/{route}") for route in EXPORTS}
    assert {response.status_code for response in responses.values()} == {200}
    return {route: response.getvalue() for route, response in responses.items()}
