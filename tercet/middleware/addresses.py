"""Where a request came from, and which address it asked for."""

from functools import cache
from ipaddress import ip_address
from socket import getfqdn, gethostname
from urllib.parse import urlsplit

from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseNotAllowed
from django.http.request import split_domain_port
from django.utils.deprecation import MiddlewareMixin

from tercet.middleware.responses import is_for_programs, refuse

# Nobody can register a public name under these.
LOCAL_SUFFIXES = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".home", ".corp", ".localdomain")
PAGE_METHODS = ["GET", "HEAD", "POST"]


class BelieveTheProxy(MiddlewareMixin):
    """Takes the client's address, scheme and host from X-Forwarded headers, but only from TERCET_PROXY."""

    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        sent = request.META
        forwarded = "HTTP_X_FORWARDED_FOR" in sent or "HTTP_X_FORWARDED_PROTO" in sent
        # A proxy may pass on nothing but the site's name.
        named = settings.SECURE_SSL_REDIRECT and sent.get("HTTP_HOST") == settings.SECURE_SSL_HOST
        if (forwarded or named) and _is_proxy(sent["REMOTE_ADDR"]):
            sent["REMOTE_ADDR"] = _client(sent.get("HTTP_X_FORWARDED_FOR", ""), sent["REMOTE_ADDR"])
            scheme = _last(sent.get("HTTP_X_FORWARDED_PROTO", "")) or urlsplit(settings.SITE_URL).scheme
            sent["wsgi.url_scheme"] = "https" if scheme == "https" else "http"
            if host := _last(sent.get("HTTP_X_FORWARDED_HOST", "")):
                sent["HTTP_HOST"] = host
        elif forwarded and settings.SECURE_SSL_REDIRECT and request.path != "/healthz":
            # Otherwise it would redirect for ever.
            detail = f"The request was forwarded by {sent['REMOTE_ADDR']}, which is not in TERCET_PROXY."
            return refuse(request, 400, "Tercet does not know this proxy", detail)
        return None


class CheckTheAddress(MiddlewareMixin):
    def process_request(self, request: HttpRequest) -> HttpResponse | None:
        if "%00" in request.get_full_path():  # PostgreSQL cannot even compare text that holds one
            return refuse(
                request, 400, "That address is malformed", "An address cannot hold a NUL character."
            )
        name, _ = split_domain_port(request.get_host())
        if not (settings.SITE_URL or _is_local(name)):
            detail = f"To serve Tercet as {name}, an admin sets TERCET_URL to its address and restarts it."
            return refuse(request, 400, "Tercet does not go by this name", detail)
        if request.method not in PAGE_METHODS and not is_for_programs(request):
            return HttpResponseNotAllowed(PAGE_METHODS)  # a page tells only POST from the rest
        return None


def _is_local(name: str) -> bool:
    """Any other name may be a stranger's, pointed at this machine so that their pages can talk to it."""
    numeric = name.startswith("[") or name.replace(".", "").isdecimal()
    return numeric or "." not in name or name.endswith(LOCAL_SUFFIXES) or name in _own_names()


@cache
def _own_names() -> set[str]:
    return {gethostname().lower(), getfqdn().lower()}


def _is_proxy(text: str) -> bool:
    try:
        address = ip_address(text)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return any(address in network for network in settings.PROXIES)


def _client(forwarded_for: str, peer: str) -> str:
    """Each proxy appends its caller, so whatever is left of the last stranger is that stranger's claim."""
    for hop in reversed(forwarded_for.split(",")):
        try:
            peer = str(ip_address(hop.strip().partition("%")[0]))
        except ValueError:
            break
        if not _is_proxy(peer):
            break
    return peer


def _last(header: str) -> str:
    return header.rpartition(",")[2].strip()
