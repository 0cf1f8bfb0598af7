from tercet.settings.environment import *  # noqa: F403
from tercet.settings.requests import *  # noqa: F403
from tercet.settings.services import *  # noqa: F403

INSTALLED_APPS = [
    "frontend",
    "training",
    "evaluation",
    "releases",
    "timeline",
    "assistant",
    "pipeline",
    "quality",
    "annotation",
    "consensus",
    "linking",
    "detection",
    "movies",
    "projects",
    "jobs",
    "django.contrib.admin.apps.SimpleAdminConfig",  # tercet.urls loads its pages, so commands do not
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "axes",
]
ROOT_URLCONF = "tercet.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
            "builtins": ["django.templatetags.static", "django.contrib.humanize.templatetags.humanize"],
        },
    }
]
USE_I18N = False
TIME_ZONE = "UTC"
