"""Keeps an action from undoing a change that its author did not see.

A page carries a fingerprint of what it showed, and sends it back with the form.
"""

import hashlib

from django.http import HttpRequest

SEEN = "seen"


def fingerprint(shown: object) -> str:
    return hashlib.sha256(repr(shown).encode()).hexdigest()[:16]


def has_changed(request: HttpRequest, now: object, name: str = SEEN) -> bool:
    """A script that opened no page sends no fingerprint, and means what it says."""
    return request.POST.get(name, fingerprint(now)) != fingerprint(now)
