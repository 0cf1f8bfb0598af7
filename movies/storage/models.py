from django.db import models


class Removal(models.Model):
    """A stored file that has to go. The row is written first, so that a kill cannot leave the file behind."""

    name = models.TextField(help_text="A folder's ends in a slash.")
    provisional = models.BooleanField(default=False, help_text="It stays if whoever is storing it finishes.")
    asked = models.DateTimeField(auto_now_add=True)
