import os

from django.conf import settings
from django.http import HttpRequest

SERVED_AT = "address"  # a file in the data folder
ANY_ADDRESS = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def note_address(host: str, port: int) -> None:
    """Called as the site starts, for the commands that print links to it."""
    # In a container, the port outside is not the one that the site listens on.
    name, _, number = (os.environ.get("TERCET_PUBLISHED") or f"{host}:{port}").rpartition(":")
    name = ANY_ADDRESS.get(name.strip("[]"), name.strip("[]"))
    name = f"[{name}]" if ":" in name else name
    (settings.DATA_FOLDER / SERVED_AT).write_text(f"http://{name}:{number}", encoding="utf-8")


def noted_address() -> str:
    """TERCET_URL, or else where the site was last started."""
    path = settings.DATA_FOLDER / SERVED_AT
    noted = path.read_text(encoding="utf-8") if path.exists() else ""
    return settings.SITE_URL or noted or "http://127.0.0.1:8000"


def shareable(request: HttpRequest, path: str) -> str:
    """A link to send to someone else: under TERCET_URL, or else the address that this request came to."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
