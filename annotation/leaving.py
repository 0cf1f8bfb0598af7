from django.contrib.auth.models import User

from annotation.models import Lease
from projects.access import RIGHTS, Right


def give_back_lost_work(user: User) -> None:
    """Returns to the queue, at once, what they hold in projects where they may no longer label."""
    if user.is_active and user.is_superuser:
        return
    roles = [role for role, rights in RIGHTS.items() if Right.LABEL in rights and user.is_active]
    kept = user.memberships.filter(role__in=roles).values("project")
    Lease.objects.filter(user=user).exclude(round__project__in=kept).delete()
