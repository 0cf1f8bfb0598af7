"""Who may use each address of the site. tests/test_access.py fails on a route that is missing here."""

NO_ONE = frozenset()
ADMINS = frozenset({"admin"})
RESEARCHERS = ADMINS | {"researcher"}
REVIEWERS = ADMINS | {"reviewer"}
LABELLERS = REVIEWERS | {"annotator"}
MEMBERS = LABELLERS | RESEARCHERS
SIGNED_IN = MEMBERS | {"outsider", "removed"}
EVERYONE = SIGNED_IN | {"nobody", "deactivated"}


def page(get, post=None):
    """Without `post`, the same people may POST. A page with no form then just shows itself."""
    return {"GET": get, "POST": get if post is None else post}


def under(prefix, table):
    return {prefix + address: allowed for address, allowed in table.items()}


def admin_pages(model, row, add=ADMINS, change=ADMINS, delete=ADMINS):
    return under(
        f"/admin/{model}/",
        {
            "": page(ADMINS),
            "add/": page(add),
            f"{row}/": page(ADMINS),
            f"{row}/change/": page(ADMINS, change),
            f"{row}/history/": page(ADMINS),
            f"{row}/delete/": page(delete),
        },
    )


ACCOUNTS = {
    "/healthz": page(EVERYONE),
    "/login/": page(EVERYONE),
    "/logout/": {"POST": EVERYONE - {"nobody", "deactivated"}},
    # These two links are their own proof.
    "{join}": page(EVERYONE),
    "{reset}": page(EVERYONE),
    "/": page(SIGNED_IN),
    "/new/": page(ADMINS),
    "/account/": page(SIGNED_IN),
    "/account/password/": page(SIGNED_IN),
    "/account/tokens/{token}/revoke/": {"POST": ADMINS},  # the admin's own token
    "/api/docs/": {"GET": SIGNED_IN},
    "/api/schema": {"GET": SIGNED_IN},
    "/api/projects": {"GET": SIGNED_IN, "POST": ADMINS},
    "/api/projects/{slug}": {"GET": MEMBERS, "PATCH": ADMINS, "DELETE": ADMINS},
}

MEDIA = {
    "/media/movies/{movie}/0.jpg": {"GET": MEMBERS},
    "/media/movies/{movie}/stills/0-1000": {"GET": MEMBERS},
    "/media/movies/{movie}/0-1500.mp4": {"GET": MEMBERS},
    "/media/movies/{movie}/pieces/0-1500.mp4": {"GET": MEMBERS},
}

PAGES = {
    "": page(MEMBERS),
    "settings/": page(ADMINS),
    "splits/": page(RESEARCHERS, ADMINS),
    "protocol/": page(ADMINS),
    "vocabulary/": page(MEMBERS, ADMINS),
    "vocabulary/replace/": page(ADMINS),
    "individuals/": page(ADMINS),
    "movies/columns/": page(ADMINS),
    "movies/columns.csv": page(ADMINS),
    "sample/": {"POST": ADMINS},
    "vocabulary/guide/": page(ADMINS),
    "vocabulary/{label}/": page(ADMINS),
    "vocabulary/{label}/edit/": page(ADMINS),
    "team/": page(ADMINS),
    "team/{author}/": {"POST": ADMINS},
    "team/withdraw/": {"POST": ADMINS},
    "team/hours.csv": page(ADMINS),
    "my-work/": page(LABELLERS),
    "invite/": {"POST": ADMINS},
    "enlist/": {"POST": ADMINS},
    "movies/{movie}/": page(MEMBERS),
    "movies/{movie}/retry/": {"POST": ADMINS},
    "movies/{movie}/downloads/": page(REVIEWERS | RESEARCHERS),
    "movies/{movie}/clip.mp4?start=0&end=1": {"GET": REVIEWERS | RESEARCHERS},
    "movies/{movie}/drawn.mp4": {"GET": REVIEWERS | RESEARCHERS},
    "movies/steer/": {"POST": ADMINS},
    "movies/{movie}/steer/": {"POST": ADMINS},
    "questions/": page(LABELLERS),
    "questions/{thread}/": page(REVIEWERS),  # and whoever asked
    "label/": page(LABELLERS),
    "review/": page(REVIEWERS),
    "similar/": page(REVIEWERS),
    "browse/": page(REVIEWERS | RESEARCHERS, REVIEWERS),
    "quality/": page(REVIEWERS),
    "quality/annotators/": page(REVIEWERS),
    "quality/annotators/{author}/": page(REVIEWERS, ADMINS),
    "quality/classes/": page(REVIEWERS),
    "quality/gold/": page(REVIEWERS),
    "quality/notes/": page(REVIEWERS),
    "quality/notes/label/": page(ADMINS),
    "quality/notes.csv": page(REVIEWERS),
    "quality/flagged/": page(ADMINS),
    "quality/flagged/excluded/": page(ADMINS),
    "quality/accuracy.csv": page(REVIEWERS),
    "quality/progress.svg": page(REVIEWERS),
    "import/": page(ADMINS),
    "import/{import}/": page(ADMINS),
    "export/": page(RESEARCHERS),
    "export/download?format=ava": {"GET": RESEARCHERS},
    "export/releases/": page(RESEARCHERS),
    "export/releases/{release}/": page(RESEARCHERS),
    "export/releases/{release}/publish/": {"GET": RESEARCHERS},
    "export/releases/{release}/publication.zip?licence=CC0-1.0&author=Lab": {"GET": RESEARCHERS},
    "export/releases/{release}/changes/": page(RESEARCHERS),
    "scores/": page(RESEARCHERS),
    "scores/{score}/": page(RESEARCHERS),
    "scores/{score}/delete/": {"POST": RESEARCHERS},
    "scores/{score}/classes.csv": page(RESEARCHERS),
    "scores/{score}/examples.svg": page(RESEARCHERS),
    "scores/{score}/classes/{action}/": page(RESEARCHERS),
    "scores/{score}/classes/{action}.svg": page(RESEARCHERS),
    "scores/mistakes/{mistake}/send/": {"POST": RESEARCHERS},
    "assistant/": page(REVIEWERS | RESEARCHERS),
    "assistant/curve.svg": page(REVIEWERS | RESEARCHERS),
    **{
        f"assistant/{name}/": {"POST": ADMINS}
        for name in ("on", "off", "target", "accept", "withdraw", "retry")
    },
    "statistics/": page(REVIEWERS | RESEARCHERS),
    "statistics/classes.csv": page(REVIEWERS | RESEARCHERS),
    "statistics/classes.svg": page(REVIEWERS | RESEARCHERS),
    "train/": page(RESEARCHERS, ADMINS),
    "train/check/": page(ADMINS),
    "train/pushed/": page(RESEARCHERS, ADMINS),
    "train/{run}/": page(RESEARCHERS),
    "train/{run}/again/": page(RESEARCHERS, ADMINS),
    "train/{run}/loss.svg": page(RESEARCHERS),
    "train/{run}/cancel/": {"POST": ADMINS},
    "train/{run}/resume/": {"POST": ADMINS},
    "train/{run}/delete/": {"POST": ADMINS},
    "train/{run}/suggest/": {"POST": ADMINS},
    "train/{run}/predict/": {"POST": ADMINS},
    "train/predictions/{prediction}/": page(RESEARCHERS),
    "train/predictions/{prediction}/delete/": {"POST": ADMINS},
}

API = {
    "vocabulary": {"GET": MEMBERS},
    "tasks/next": {"POST": LABELLERS},
    "tasks/check": {"POST": LABELLERS},
    "tasks/unchanged": {"POST": LABELLERS},
    "tasks/follow": {"POST": LABELLERS},
    "tasks/resume": {"POST": LABELLERS},
    "tasks/renew": {"POST": LABELLERS},
    "tasks/release": {"POST": LABELLERS},
    "tasks/skip": {"POST": LABELLERS},
    "threads": {"GET": LABELLERS, "POST": LABELLERS},
    "threads/{thread}": {"GET": REVIEWERS, "PATCH": REVIEWERS},  # these three are for whoever asked too
    "threads/{thread}/read": {"POST": REVIEWERS},
    "threads/{thread}/messages": {"POST": REVIEWERS},
    "threads/{thread}/guide": {"POST": REVIEWERS},
    "answers": {"POST": LABELLERS},
    "movies": {"GET": MEMBERS, "POST": ADMINS},
    "movies/{movie}": {"GET": MEMBERS, "PATCH": ADMINS, "DELETE": ADMINS},
    "splits": {"PUT": ADMINS},
    "labels": {"POST": ADMINS, "PUT": ADMINS},
    "labels/1": {"PATCH": ADMINS},
    "labels/1/ask": {"POST": ADMINS},
    "groups": {"PUT": ADMINS},
    "members": {"GET": ADMINS, "PUT": ADMINS},
    "members/{author}": {"DELETE": ADMINS},
    "invitations": {"GET": ADMINS, "POST": ADMINS},
    "invitations/{invitation}": {"DELETE": ADMINS},
    "hours": {"GET": ADMINS},
    "hours.csv": {"GET": ADMINS},
    "hours/timeline": {"POST": REVIEWERS},
    "ground-truth": {"GET": RESEARCHERS},
    "work": {"GET": RESEARCHERS},
    "work/retry": {"POST": ADMINS},
    "movies/{movie}/timeline": {"GET": MEMBERS},
    "movies/{movie}/timeline/keyframes": {"GET": MEMBERS},
    "movies/{movie}/edits": {"POST": REVIEWERS},
    "movies/{movie}/individuals/0/matches": {"GET": REVIEWERS},
    "uploads": {"POST": ADMINS},
    "uploads/{upload}": {"GET": ADMINS, "PUT": ADMINS, "DELETE": ADMINS},
    "imports": {"GET": ADMINS, "POST": ADMINS},
    "imports/{import}": {"GET": ADMINS, "PATCH": ADMINS, "DELETE": ADMINS},
    "imports/{import}/confirm": {"POST": ADMINS},
    "exports": {"GET": RESEARCHERS},
    "exports/frames": {"GET": RESEARCHERS},
    "exports/ava.zip": {"GET": RESEARCHERS},
    "releases": {"GET": RESEARCHERS, "POST": RESEARCHERS},
    "releases/{release}": {"GET": RESEARCHERS},
    "releases/{release}/datasheet": {"GET": RESEARCHERS},
    "releases/{release}/publication.zip?licence=CC0-1.0&author=Lab": {"GET": RESEARCHERS},
    "releases/{release}/changes": {"GET": RESEARCHERS},
    "scores": {"GET": RESEARCHERS, "POST": RESEARCHERS},
    "scores/{score}": {"GET": RESEARCHERS, "DELETE": RESEARCHERS},
    "assistant": {"GET": REVIEWERS | RESEARCHERS, "PUT": ADMINS},
    "assistant/acceptance": {"PUT": ADMINS, "DELETE": ADMINS},
    "statistics": {"GET": RESEARCHERS},
    "recipes": {"GET": RESEARCHERS},
    "runs": {"GET": RESEARCHERS, "POST": ADMINS},
    "runs/check": {"POST": ADMINS},
    "runs/{run}": {"GET": RESEARCHERS, "DELETE": ADMINS},
    "runs/{run}/cancel": {"POST": ADMINS},
    "runs/{run}/resume": {"POST": ADMINS},
    "runs/{run}/weights": {"GET": RESEARCHERS},
    "runs/{run}/suggestions": {"PUT": ADMINS, "DELETE": ADMINS},
    "runs/{run}/predictions": {"GET": RESEARCHERS, "POST": ADMINS},
    "runs/{run}/predictions/many": {"POST": ADMINS},
    "pushes": {"GET": RESEARCHERS, "POST": ADMINS},
    "pushes/{push}": {"GET": RESEARCHERS, "DELETE": ADMINS},
    "predictions/{prediction}": {"GET": RESEARCHERS, "DELETE": ADMINS},
    "predictions/{prediction}/keyframes": {"GET": RESEARCHERS},
    "predictions/{prediction}/video.mp4": {"GET": RESEARCHERS},
}

ADMIN = {
    "/admin/": page(ADMINS),
    "/admin/login/": page(ADMINS),
    "/admin/logout/": {"POST": ADMINS},
    "/admin/password_change/": page(ADMINS),
    "/admin/password_change/done/": {"GET": ADMINS},
    "/admin/autocomplete/?app_label=projects&model_name=membership&field_name=user": {"GET": ADMINS},
    "/admin/jsi18n/": {"GET": ADMINS},
    "/admin/r/{project_type}/{project}/": page(NO_ONE),
    "/admin/projects/": page(ADMINS),
    "/admin/anything": page(NO_ONE),
    "/admin/auth/user/{author}/password/": page(ADMINS),
    **admin_pages("auth/user", "{author}", delete=NO_ONE),
    **admin_pages("projects/project", "{project}"),
    **admin_pages("projects/membership", "{member}"),
    **admin_pages("projects/invitation", "{invitation}", add=NO_ONE, change=NO_ONE),
    **admin_pages("projects/label", "{label}", delete=NO_ONE),
    **admin_pages("projects/labelgroup", "{group}"),
    **admin_pages("projects/auditentry", "{entry}", add=NO_ONE, change=NO_ONE, delete=NO_ONE),
    **admin_pages("movies/movie", "{movie}", add=NO_ONE),
    **admin_pages("jobs/job", "{job}", add=NO_ONE, change=NO_ONE, delete=NO_ONE),
    **admin_pages("training/run", "{linker_run}", change=NO_ONE),
}

EXPECTED = ACCOUNTS | MEDIA | under("/p/{slug}/", PAGES) | under("/api/projects/{slug}/", API) | ADMIN
