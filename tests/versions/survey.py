"""Opens the data folder in TERCET_DATA as any command does, and prints everything in it as JSON."""

import hashlib
import json

from tercet.processes.startup import open_database

# Django's own bookkeeping grows with the code.
DERIVED = ("auth.Permission", "contenttypes.ContentType", "sessions.Session")


def survey():
    from django.contrib.auth.models import User
    from django.test import Client

    from movies.addresses import clip_over, still_url
    from movies.models import Movie
    from projects.models import Project
    from tests.releases.helpers import unzipped
    from tests.storage.sites import all_files, all_rows
    from tests.support.scenes import PASSWORD
    from tests.training.colours import RECIPE
    from training.actions.recipes import RECIPES
    from training.actions.stored import stored_model
    from training.models import Run

    RECIPES[RECIPE.name] = RECIPE
    found = {
        "rows": {model: rows for model, rows in all_rows().items() if model not in DERIVED},
        "files": {name: hashlib.sha256(content).hexdigest() for name, content in all_files().items()},
        "model": [
            entry.name for entry in stored_model(Run.objects.get(project__slug="lab").weights).spec.classes
        ],
    }
    client, admin, movie = (
        Client(SERVER_NAME="localhost"),
        User.objects.get(username="admin"),
        Movie.objects.filter(project__slug="lab").first(),
    )
    found["password"] = admin.check_password(PASSWORD)
    client.force_login(admin, "django.contrib.auth.backends.ModelBackend")
    for export in ("ava.zip?release=v1", "votes.zip?release=v1", "ava.zip"):
        files = unzipped(client.get(f"/api/projects/lab/exports/{export}"))
        found[export] = {name: content.decode() for name, content in files.items() if name.endswith(".csv")}
    for slug in Project.objects.values_list("slug", flat=True):
        for export in ("bouts.csv", "budget.csv?release=v1"):
            found[f"{slug} {export}"] = (
                client.get(f"/api/projects/{slug}/exports/{export}").getvalue().decode()
            )
    pages = ["/p/lab/", "/p/lab/train/1/", still_url(movie.pk, 1000), clip_over(movie, 1000, 1000)["url"]]
    found["statuses"] = [client.get(page).status_code for page in pages]
    return json.dumps(found, default=str)


if __name__ == "__main__":
    open_database()
    print(survey())
