"""Serves the site."""

import gc
import os
import socket
from importlib import import_module
from typing import Any

from core.errors import BadInput


def refuse_busy_port(host: str, port: int) -> None:
    """The server would otherwise share the port with another Tercet, and each would get half the requests."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error
        raise BadInput(
            f"Cannot listen on {host} port {port}: {cause}. Choose another with --port."
        ) from error


def serve(host: str, port: int, processes: int = 1) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    Granian(
        "tercet.wsgi:application",
        address=host if ":" in host else socket.gethostbyname(host),
        port=port,
        interface=Interfaces.WSGI,
        workers=processes,
        blocking_threads=8,
        blocking_threads_idle_timeout=600,
        backlog=2048 * processes,  # each open connection counts, and a browser keeps up to six
        respawn_failed_workers=True,
        workers_kill_timeout=3,
        log_level=LogLevels.error,
    ).serve(target_loader=_load_site)


def _load_site(target: str) -> Any:
    from jobs.child import exit_with_parent
    from tercet.connections import tend_connections
    from tercet.wsgi import application

    exit_with_parent()
    tend_connections()
    import_module("tercet.urls")
    gc.freeze()  # or every full collection goes over all the code, while someone holds a lock
    return application


def site_address(host: str, port: int) -> str:
    from django.conf import settings

    name = socket.gethostname() if host in ("0.0.0.0", "::") else f"[{host}]" if ":" in host else host
    return settings.SITE_URL or f"http://{name}:{port}"


def welcome(host: str, port: int) -> str:
    from projects.invitations import first_admin_link

    address = site_address(host, port)
    if link := first_admin_link():
        return f"Open this link to create the admin account. It works once.\n\n    {address}{link}\n"
    return f"Tercet is at {address}/"
