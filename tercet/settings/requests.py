"""Who may ask for what, and how a request is answered."""

from ipaddress import ip_network
from urllib.parse import urlsplit

from core.errors import BadInput
from tercet import home
from tercet.settings.environment import DATA_FOLDER, SITE_URL, env

SECRET_KEY = home.secret_key(DATA_FOLDER)

site = urlsplit(SITE_URL)
if SITE_URL and (site.scheme not in ("http", "https") or not site.hostname or site.path):
    raise BadInput(f"TERCET_URL must look like https://tercet.example.org, with no path. It is “{SITE_URL}”.")
site_host = f"[{site.hostname}]" if "[" in site.netloc else site.hostname
# Without TERCET_URL, tercet.middleware.addresses allows only IP addresses and local names.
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
    "tercet.middleware.responses.ContentSecurityPolicy",
    "tercet.middleware.addresses.BelieveTheProxy",
    "django.middleware.security.SecurityMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "tercet.middleware.addresses.CheckTheAddress",
    "tercet.middleware.rate.RateLimit",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "tercet.middleware.bodies.SizeLimit",
    "tercet.middleware.repeats.ActOnce",
    "tercet.middleware.responses.LoginRequired",
    "django.middleware.csrf.CsrfViewMiddleware",
    "tercet.middleware.bodies.WellFormedSelection",
    "django.contrib.messages.middleware.MessageMiddleware",
    "tercet.audit.requests.audit_trail",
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
        "projects.tokens.BrowserAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_CONTENT_NEGOTIATION_CLASS": "tercet.api.AnyAccept",
    "DEFAULT_PARSER_CLASSES": ["tercet.api.ShallowJson"],
    "EXCEPTION_HANDLER": "tercet.api.explain",
    "DEFAULT_PAGINATION_CLASS": "tercet.api.Pages",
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
    "SWAGGER_UI_DIST": "SIDECAR",
    # Reading the documentation must not change a project by a stray click.
    "SWAGGER_UI_SETTINGS": {"deepLinking": True, "supportedSubmitMethods": ["get"]},
}
