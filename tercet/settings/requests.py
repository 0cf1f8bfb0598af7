"""Who may ask for what, and how a request is answered."""

from ipaddress import ip_network
from urllib.parse import urlsplit

from formats.errors import BadInput
from tercet import home
from tercet.settings.environment import DATA_FOLDER, SITE_URL, env

SECRET_KEY = home.secret_key(DATA_FOLDER)

site = urlsplit(SITE_URL)
if SITE_URL and (site.scheme not in ("http", "https") or not site.hostname or site.path):
    raise BadInput(f"TERCET_URL must look like https://tercet.example.org, with no path. It is “{SITE_URL}”.")
site_host = f"[{site.hostname}]" if "[" in site.netloc else site.hostname
# Without TERCET_URL, tercet.guards.addresses allows only IP addresses and local names.
ALLOWED_HOSTS = [site_host, "localhost", "127.0.0.1", "[::1]"] if SITE_URL else ["*"]
CSRF_TRUSTED_ORIGINS = [SITE_URL] if SITE_URL else []

https = site.scheme == "https"
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = https
SECURE_SSL_HOST = site.netloc
SECURE_REDIRECT_EXEMPT = ["^healthz$"]
# Under a year, so browsers' makers will not preload the name, and a lab can go back.
SECURE_HSTS_SECONDS = 30 * 86_400 if https else 0
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = https

# Tercet speaks no TLS itself, so an https address means that there is a proxy.
proxies = env.str("TERCET_PROXY", "") or ("127.0.0.1, ::1" if https else "")
try:
    PROXIES = [ip_network(text, strict=False) for text in proxies.replace(",", " ").split()]
except ValueError as error:
    raise BadInput(f"TERCET_PROXY must list IP addresses or networks: {error}.") from None

rate = env.str("TERCET_RATE_LIMIT", "") or "200"
if not rate.isdecimal() or not int(rate):
    raise BadInput(f"TERCET_RATE_LIMIT must be a number of requests a second. It is “{rate}”.")
RATE_LIMIT = int(rate)
DATA_UPLOAD_MAX_MEMORY_SIZE = 2_500_000  # JSON, and a form without its files
DATA_UPLOAD_MAX_NUMBER_FIELDS = 10_000  # one tick box for each movie

MIDDLEWARE = [
    "tercet.guards.policy.content_security_policy",
    "tercet.guards.addresses.believe_the_proxy",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "tercet.guards.addresses.check_the_address",
    "tercet.guards.rate.RateLimit",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "tercet.guards.bodies.SizeLimit",
    "tercet.guards.repeats.ActOnce",
    "projects.sessions.LoginRequired",
    "django.middleware.csrf.CsrfViewMiddleware",
    "tercet.guards.bodies.WellFormedSelection",
    "django.contrib.messages.middleware.MessageMiddleware",
    "tercet.auditing.requests.audit_trail",
    "axes.middleware.AxesMiddleware",
]

LOGIN_URL = "/login/"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = LOGIN_URL
AUTHENTICATION_BACKENDS = ["axes.backends.AxesStandaloneBackend", "django.contrib.auth.backends.ModelBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
AXES_FAILURE_LIMIT = 10
AXES_COOLOFF_TIME = 0.25  # hours
AXES_LOCKOUT_PARAMETERS = [["username", "ip_address"]]
AXES_RESET_ON_SUCCESS = True
AXES_LOCKOUT_TEMPLATE = "account/locked.html"
AXES_ENABLE_ADMIN = False

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "projects.tokens.BearerAuthentication",
        "projects.sessions.QuickSessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["tercet.replying.Json"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "tercet.replying.AnyAccept",
    "DEFAULT_PARSER_CLASSES": ["tercet.guards.parsing.ShallowJson"],
    "EXCEPTION_HANDLER": "tercet.errors.explain",
    "DEFAULT_PAGINATION_CLASS": "tercet.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "tercet.openapi.Schema",
}
SPECTACULAR_SETTINGS = {
    "TITLE": "Tercet",
    "VERSION": "1",
    "DESCRIPTION": (
        "A token has its owner's rights. Times are milliseconds, boxes are normalised to the picture, "
        "and lists come in pages of 100.\n\n"
        'An error is {"detail": "…"}: 400 for bad input, 401 without a valid token, 403 for the wrong role, '
        "404 for what does not exist or is someone else's, 413 for too large a body, and 429 for too many "
        "requests."
    ),
    "COMPONENT_SPLIT_REQUEST": True,
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
    "POSTPROCESSING_HOOKS": [],  # keeps each field's choices in place
}
