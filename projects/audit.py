"""Writes the audit trail. `tercet.audit` decides what goes in it."""

import getpass
import os
import socket

from django.db.models import QuerySet

from projects.models import AuditEntry

LONGEST_DETAILS = 100_000
# What an entry says from when its action begins, and so for good if that is killed.
NO_END = "This is when it began. No end is recorded, so all, some or none of it was done."


def record(
    who: str,
    through: str,
    address: str,
    action: str,
    project: str,
    details: str,
    begun: AuditEntry | None = None,
) -> AuditEntry:
    """It takes the place of `begun`, the entry made as the same action began."""
    fields = {
        "who": _storable(who, 150),
        "through": through,
        "address": _storable(address, 255),
        "action": _storable(action, 200),
        "project": _storable(project, 200),
        "details": _storable(details, LONGEST_DETAILS),
    }
    return begun if begun and _stored(begun).update(**fields) else AuditEntry.objects.create(**fields)


def record_from_shell(
    action: str, project: str = "", details: str = "", begun: AuditEntry | None = None
) -> AuditEntry:
    try:
        who = getpass.getuser()
    except (KeyError, OSError):  # a container may run as a user with no name
        who = f"uid {os.getuid()}"
    return record(who, AuditEntry.Through.SHELL, socket.gethostname(), action, project, details, begun)


def withdraw(begun: AuditEntry) -> None:
    """Its action was refused after all."""
    _stored(begun).delete()


def _stored(entry: AuditEntry) -> QuerySet[AuditEntry]:
    """After a rollback or a restore, its id may be another's."""
    return AuditEntry.objects.filter(pk=entry.pk, when=entry.when)


def _storable(text: str, longest: int) -> str:
    """No odd name may keep an action out of the trail."""
    text = text.replace("\0", "").encode(errors="replace").decode()
    return text if len(text) <= longest else text[: longest - 1] + "…"
