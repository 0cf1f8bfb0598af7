"""Script a Tercet site from Python. See docs/client.md in Tercet's repository."""

from tercet_client.connection import TercetError
from tercet_client.project import Project
from tercet_client.site import Tercet

__all__ = ["Project", "Tercet", "TercetError"]
