"""Reading the quality pages as their users do."""

import csv
import html
import re

from django.utils.html import strip_tags


def text_of(person, path):
    response = person.client.get(f"/p/lab/{path}")
    assert response.status_code == 200
    return " ".join(html.unescape(strip_tags(response.text)).split())


def sheet(person, name):
    """A downloaded table, by its first column. Numbers are numbers, and a missing figure is ""."""
    lines = person.client.get(f"/p/lab/quality/{name}.csv").text.splitlines()
    header, *rows = csv.reader(lines, quoting=csv.QUOTE_NONNUMERIC)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def stills(response):
    return re.findall(r'data-title="([^"]+)"', response.text)


def link(response, words):
    found = re.search(rf'href="([^"]+)"[^>]*>[^<]*{words}', response.text)
    return found and html.unescape(found[1])
