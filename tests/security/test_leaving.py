"""Losing a role, and secrets that run out. tests/test_access.py shows that every address is then shut."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotation.models import Answer
from projects.invitations import invite
from projects.models import ApiToken, Invitation
from tests.security.world import script_of
from tests.support.scenes import STAND, Person, bare_movie, place_people, use_preset

MEMBERS = "/admin/projects/membership/"


@pytest.mark.parametrize("how", ["removed", "removed from the list", "made a researcher", "deactivated"])
def test_someone_who_may_no_longer_label_loses_their_task_at_once(project, cast, how):
    use_preset(project, "solo")
    place_people(bare_movie(project, 2))
    leaver, colleague, _ = cast.annotators
    member, task = leaver.user.memberships.get().pk, leaver.next()
    assert colleague.next() is None

    cast.admin.client.post(
        *{
            "removed": (f"{MEMBERS}{member}/delete/", {"post": "yes"}),
            "removed from the list": (
                MEMBERS,
                {"action": "delete_selected", "_selected_action": member, "post": "yes"},
            ),
            "made a researcher": (f"{MEMBERS}{member}/change/", {"role": "researcher"}),
            "deactivated": (f"/admin/auth/user/{leaver.user.pk}/change/", {"username": "annotator1"}),
        }[how]
    )

    assert leaver.send(task, {"yes": [STAND]}).status_code in (401, 403, 404)
    assert not Answer.objects.exists()
    assert len(colleague.next()["items"]) == 2


def test_a_promotion_keeps_the_task(project, cast):
    use_preset(project, "solo")
    place_people(bare_movie(project, 2))
    promoted, colleague, _ = cast.annotators
    promoted.next()
    cast.admin.client.post(f"{MEMBERS}{promoted.user.memberships.get().pk}/change/", {"role": "reviewer"})
    assert colleague.next() is None


def test_a_former_admin_cannot_return_by_a_link_or_a_token_that_they_kept(project, cast, client):
    former = Person(project, "former")
    link, script, page = invite(), script_of(former), f"/admin/auth/user/{former.user.pk}/change/"

    cast.admin.client.post(page, {"username": "former"})
    cast.admin.client.post(page, {"username": "former", "is_active": "on"})

    assert (client.get(link).status_code, script.get("/api/projects").status_code) == (410, 401)


def test_tokens_and_invitations_are_stored_hashed_and_expire(project, cast, client, monkeypatch):
    link, script = invite(project, "annotator"), script_of(cast.researcher)
    stored = str([*Invitation.objects.values(), *ApiToken.objects.values()])
    assert link.split("/")[2] not in stored
    assert script.defaults["HTTP_AUTHORIZATION"].split()[1] not in stored
    today = timezone.now()

    def after(days):
        monkeypatch.setattr(timezone, "now", lambda: today + timedelta(days))
        return client.get(link).status_code, script.get("/api/projects").status_code

    assert [after(days) for days in (6.9, 7.1, 89.9, 90.1)] == [
        (200, 200),
        (410, 200),
        (410, 200),
        (410, 401),
    ]
