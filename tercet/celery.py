from celery import Celery

app = Celery("tercet", include=["jobs.messages"])
app.config_from_object("django.conf:settings", namespace="CELERY")
app.set_default()
