"""Writes the audit trail. `tercet.audit` decides what goes in it."""

import getpass
import os
import socket

from projects.models import AuditEntry

LONGEST_DETAILS = 100_000


def record(who: str, through: str, address: str, action: str, project: str, details: str) -> None:
    AuditEntry.objects.create(
        who=_storable(who, 150),
        through=through,
        address=_storable(address, 255),
        action=_storable(action, 200),
        project=_storable(project, 200),
        details=_storable(details, LONGEST_DETAILS),
    )


def record_from_shell(action: str, project: str = "", details: str = "") -> None:
    try:
        who = getpass.getuser()
    except (KeyError, OSError):  # a container may run as a user with no name
        who = f"uid {os.getuid()}"
    record(who, AuditEntry.Through.SHELL, socket.gethostname(), action, project, details)


def _storable(text: str, longest: int) -> str:
    """No odd name may keep an action out of the trail."""
    text = text.replace("\0", "").encode(errors="replace").decode()
    return text if len(text) <= longest else text[: longest - 1] + "…"
