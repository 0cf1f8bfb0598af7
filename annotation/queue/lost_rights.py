from django.contrib.auth.models import User

from annotation.models import Lease
from consensus.ballots import Stage
from projects.access import RIGHTS, Right


def give_back_lost_work(user: User) -> None:
    """Returns to the queue, at once, what they hold in projects where they may no longer do it."""
    if user.is_active and user.is_superuser:
        return
    held = Lease.objects.filter(user=user)
    for right, leases in ((Right.LABEL, held), (Right.REVIEW, held.filter(stage=Stage.REVIEW))):
        roles = [role for role, rights in RIGHTS.items() if right in rights and user.is_active]
        leases.exclude(round__project__in=user.memberships.filter(role__in=roles).values("project")).delete()
