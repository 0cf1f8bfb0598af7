"""A page that someone has open, whose form they can send at any later time."""

import re

from tests.support.forms import Forms


class Tab:
    def __init__(self, client, path, page=None):
        self.client, self.path = client, path
        self.page = client.get(path) if page is None else page
        token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', self.page.text)[1]
        self.fields = Forms(self.page.content).fields | {"csrfmiddlewaretoken": token}

    def post(self, to=None, /, follow=False, **edits):
        """An edit to None clears a tick box."""
        sent = {name: value for name, value in (self.fields | edits).items() if value is not None}
        return self.client.post(to or self.path, sent, follow=follow)

    def send(self, to=None, /, **edits):
        """Returns the page that follows."""
        return Tab(self.client, self.path, self.post(to, follow=True, **edits))

    def __contains__(self, text):
        return text in self.page.text


def admin_tab(client, row):
    return Tab(client, f"/admin/{row._meta.app_label}/{row._meta.model_name}/{row.pk}/change/")
