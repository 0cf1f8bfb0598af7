"""The settings that come from the environment, and the site behind a proxy that speaks TLS."""

import os
import runpy
import secrets
import stat
import subprocess
import sys

import pytest
from axes.models import AccessAttempt
from django.core.management import call_command
from django.test import Client

from core.errors import BadInput
from projects.models import AuditEntry
from tercet import home
from tests.support.scenes import PASSWORD

SITE = "https://tercet.example.org"
FORWARDED = {"Host": "tercet.example.org", "X-Forwarded-Proto": "https", "X-Forwarded-For": "192.0.2.7"}


@pytest.fixture
def configure(settings, monkeypatch):
    """Applies the settings that these variables give."""

    def apply(url, **variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr("tercet.settings.environment.SITE_URL", url)
        for name, value in runpy.run_path("tercet/settings/requests.py").items():
            if name.startswith(("SECURE_", "SESSION_", "CSRF_", "ALLOWED_", "PROXIES", "SITE_URL")):
                setattr(settings, name, value)

    return apply


def test_djangos_deployment_check_is_clean_with_an_https_address(configure, capsys):
    configure(SITE)
    call_command("check", deploy=True, fail_level="DEBUG")
    assert capsys.readouterr().out == "System check identified no issues (0 silenced).\n"


def test_behind_a_proxy_the_scheme_host_and_client_are_the_browsers(configure, cast):
    configure(SITE, TERCET_PROXY="10.1.0.0/16")
    headers = FORWARDED | {"X-Forwarded-For": "198.51.100.1, 192.0.2.7, 10.1.0.9", "Origin": SITE}
    browser = Client(enforce_csrf_checks=True, headers=headers, REMOTE_ADDR="10.1.0.2")

    def post(path, **fields):
        return browser.post(path, {"csrfmiddlewaretoken": browser.cookies["csrftoken"].value, **fields})

    assert "max-age" in browser.get("/login/")["Strict-Transport-Security"]
    post("/login/", username="admin", password=PASSWORD)
    post("/account/", name="script")

    assert browser.cookies["sessionid"]["secure"]
    assert f" {SITE}/api/projects<" in browser.get("/api/docs/").text
    assert AuditEntry.objects.get().address == "192.0.2.7"


def test_plain_http_is_sent_to_the_https_address_except_for_the_health_check(configure, db):
    configure(SITE)
    local = Client(headers={"Host": "127.0.0.1:8000"})
    assert local.get("/healthz").status_code == 200
    assert local.get("/login/")["Location"] == f"{SITE}/login/"
    assert Client(headers=FORWARDED).get("/login/").status_code == 200
    assert Client(headers=FORWARDED | {"X-Forwarded-Proto": "http"}).get("/login/").status_code == 301
    assert Client(headers=FORWARDED | {"Host": "other.example.org"}).get("/login/").status_code == 400


def test_an_unlisted_proxy_is_named_instead_of_redirecting_for_ever(configure):
    configure(SITE)
    response = Client(headers=FORWARDED, REMOTE_ADDR="172.18.0.1").get("/login/")
    assert response.status_code == 400
    assert "172.18.0.1, which is not in TERCET_PROXY" in response.text


def test_without_a_proxy_a_client_cannot_claim_an_address_a_scheme_or_a_host(db):
    client = Client(headers=FORWARDED | {"Host": "127.0.0.1:8000", "X-Forwarded-Host": "localhost"})
    response = client.post("/login/", {"username": "admin", "password": "wrong"})
    assert response.wsgi_request.build_absolute_uri() == "http://127.0.0.1:8000/login/"
    assert AccessAttempt.objects.get().ip_address == "127.0.0.1"
    assert not response.cookies["csrftoken"]["secure"]


def test_without_an_address_only_local_names_are_served(db, client):
    def served(host):
        return client.get("/login/", headers={"Host": host}).status_code == 200

    assert all(map(served, ["localhost:8000", "192.168.1.20:8000", "[::1]:8000", "gpu3", "gpu3.local"]))
    assert not any(map(served, ["example.org", "127.0.0.1.example.org", "localhost.example.org"]))
    assert "sets TERCET_URL" in client.get("/login/", headers={"Host": "example.org"}).text


@pytest.mark.parametrize(
    ("url", "variables", "cause"),
    [
        ("tercet.example.org", {}, "TERCET_URL must look like"),
        (f"{SITE}/tercet", {}, "with no path"),
        (SITE, {"TERCET_PROXY": "nginx"}, "TERCET_PROXY must list IP addresses"),
        ("", {"TERCET_RATE_LIMIT": "0"}, "TERCET_RATE_LIMIT must be a number"),
        ("", {"TERCET_SECRET_KEY": "changeme"}, "at least 50 random characters"),
    ],
)
def test_a_wrong_setting_is_named(configure, url, variables, cause):
    with pytest.raises(BadInput, match=cause):
        configure(url, **variables)


def test_the_secret_key_is_made_once_for_its_owner_alone_unless_it_is_given(tmp_path, monkeypatch):
    made = home.secret_key(tmp_path)
    assert len(made) >= 50
    assert home.secret_key(tmp_path) == made
    assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [0o600]

    monkeypatch.setenv("TERCET_SECRET_KEY", given := secrets.token_hex(32))
    assert home.secret_key(tmp_path) == given


def test_hugging_faces_client_is_told_to_report_nothing():
    script = "import tercet.cli, huggingface_hub.constants as c; print(c.HF_HUB_DISABLE_TELEMETRY)"
    asking_for_it = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "0"}
    assert subprocess.check_output([sys.executable, "-c", script], env=asking_for_it, text=True) == "True\n"


def test_every_kind_of_answer_forbids_foreign_and_inline_scripts(cast):
    for path in ("/p/lab/", "/admin/", "/api/projects", "/missing", "/%00", "/static/favicon.svg"):
        headers = cast.admin.client.get(path).headers
        assert headers["Content-Security-Policy"].startswith("default-src 'self';")
        assert "unsafe" not in headers["Content-Security-Policy"]
        assert (headers["X-Content-Type-Options"], headers["X-Frame-Options"]) == ("nosniff", "DENY")


def test_a_session_changes_nothing_without_its_csrf_token(cast):
    forged = Client(enforce_csrf_checks=True)
    forged.cookies = cast.admin.client.cookies
    assert forged.post("/p/lab/invite/", {"role": "admin"}).status_code == 403
    for route in ("releases", "tasks/next", "answers"):
        assert forged.post(f"{cast.admin.api}/{route}", {"name": "v1"}, "application/json").status_code == 403
