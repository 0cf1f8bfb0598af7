from django.core.handlers.wsgi import WSGIHandler

from tercet.processes.startup import start_django

start_django()
application = WSGIHandler()
