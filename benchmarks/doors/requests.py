"""Every request that the access tests allow an admin, each on the same project, and the jobs it leaves."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from django.contrib.messages import ERROR, get_messages
from django.core.files.base import ContentFile
from django.urls import get_resolver, resolve

from assistant import decisions
from benchmarks.doors.bodies import bodies
from benchmarks.doors.lab import Lab
from jobs.models import Job
from tests.security.expectations import EXPECTED
from tests.support.forms import Forms
from tests.support.scenes import drain
from tests.test_access import routes

QUEUES = ("labels", "media")  # models are timed as commands
SURE = "?sure=true"
ONCE_ASSISTED = ("assistant/off/", "assistant/accept/", "assistant/acceptance")


def time_requests(lab: Lab) -> Iterator[str]:
    """Yields routes that are not listed, and requests that were refused, which says nothing of their work."""
    client, sent = lab.admin.client, bodies(lab)
    lab.keep()
    listed = {resolve(urlsplit(address.format_map(lab.values)).path).route for address in EXPECTED}
    yield from set(routes(get_resolver().url_patterns)) - listed
    for address, allowed in EXPECTED.items():
        for method in (method for method, people in allowed.items() if "admin" in people):
            word = Path(address).name
            values = lab.values | lab.instead.get(word, {}) | lab.instead.get(f"{method} {word}", {})
            door, url = f"{method} {address}", address.format_map(values) + SURE * (method == "DELETE")
            if address.endswith(ONCE_ASSISTED):
                decisions.turn(lab.project, True)
                drain("labels")
            body = next((body for ending, body in sent.items() if address.endswith(ending)), None)
            is_form = method == "POST" and not url.startswith("/api/projects")
            if method == "GET":
                body = None
                client.get(url).getvalue()  # the first opening may import a library
            elif is_form:
                if address.endswith(("{join}", "/login/")):
                    client.logout()
                elif address == "{reset}":
                    url = client.get(url)["Location"]
                form = Forms(client.get(url if "GET" in allowed else urljoin(url, "..")).getvalue())
                if body is None and "GET" in allowed and url not in (urljoin(url, to) for to in form.actions):
                    continue  # the page has no form
                body = form.fields | (body or {})
            with lab.timed(door):
                reply = _send(client, method, url, body or {}, is_form)
                if is_form and _is_page(reply):  # it may be asking to confirm
                    reply = client.post(url, body | Forms(reply.content).fields | {"post": "yes"})
                reply.getvalue()
            errors = [str(note) for note in get_messages(reply.wsgi_request) if note.level == ERROR]
            if errors or reply.status_code >= 400 or (is_form and _is_page(reply)):
                del lab.costs[door]
                yield f"{door} answered {reply.status_code}. {' '.join(errors)}"
            if method != "GET":
                if Job.objects.filter(state=Job.State.QUEUED, queue__in=QUEUES).exists():
                    with lab.timed(f"jobs of {door}"):
                        for queue in QUEUES:
                            drain(queue)
                yield from (
                    f"jobs of {door}: {job.error}" for job in Job.objects.filter(state=Job.State.FAILED)
                )
                lab.reset()
                if method == "DELETE" and address.endswith(("{slug}", "{movie}")):
                    lab.fill_footage()


def _is_page(reply: Any) -> bool:
    return reply.status_code == 200 and "html" in reply["Content-Type"]


def _send(client: Any, method: str, url: str, body: Any, is_form: bool) -> Any:
    fields = body.items() if isinstance(body, dict) else ()
    files = {
        name: ContentFile(path.read_bytes(), path.name) for name, path in fields if isinstance(path, Path)
    }
    if is_form or (files and method == "POST"):
        return client.post(url, body | files)
    return getattr(client, method.lower())(url, body, content_type="application/json")
