#!/usr/bin/env python
import os
import sys
from importlib import import_module

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "tercet.settings")
    import_module("tercet.celery")  # or queueing a job would look for Celery's default broker
    execute_from_command_line(sys.argv)
