"""Lets a browser fetch a page's scripts all at once, and not one level of imports after another."""

import posixpath
import re
from functools import cache
from pathlib import Path

from django import template
from django.templatetags.static import static
from django.utils.html import format_html_join

register = template.Library()

STATIC = Path(__file__).parents[1] / "static"
IMPORT = re.compile(r'^import [^;]*?"(\.[^"]+)";', re.MULTILINE)


@register.simple_tag
def preload_modules(*names: str) -> str:
    links = ((static(module),) for module in sorted(_with_imports(*filter(None, names))))
    return format_html_join("\n", '<link rel="modulepreload" href="{}">', links)


@cache
def _with_imports(*names: str) -> set[str]:
    found, waiting = set(), list(names)
    while waiting:
        if (module := waiting.pop()) not in found:
            found.add(module)
            imported = IMPORT.findall((STATIC / module).read_text(encoding="utf-8"))
            waiting += (posixpath.normpath(f"{module}/../{path}") for path in imported)
    return found
