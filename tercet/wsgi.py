from django.core.handlers.wsgi import WSGIHandler

from tercet.startup import start_django

start_django()
application = WSGIHandler()
