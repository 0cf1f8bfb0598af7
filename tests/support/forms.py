"""Reads the forms of a page, as a browser would."""

from html.parser import HTMLParser


class Forms(HTMLParser):
    """Where a page's forms post to, and what they would send if nothing were changed."""

    def __init__(self, page: bytes) -> None:
        super().__init__()
        self.actions: list[str] = []
        self.fields: dict[str, str] = {}
        self._open, self._action = "", None
        self.feed(page.decode())

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        given = {name: value or "" for name, value in attrs}
        name, kind = given.get("name", ""), given.get("type")
        if tag == "form":
            self._action = given.get("action", "") if given.get("method") == "post" else None
        elif kind == "submit" or (tag == "button" and not kind):
            if self._action is not None:
                self.actions.append(given.get("formaction", self._action))
        elif tag in ("select", "textarea"):
            self._open = name
        elif tag == "option" and ("selected" in given or self._open not in self.fields):
            self.fields[self._open] = given.get("value", "")
        elif tag == "input" and kind in ("checkbox", "radio"):
            if "checked" in given:
                self.fields[name] = given.get("value", "on")
        elif tag == "input" and kind not in ("file", "button") and name != "csrfmiddlewaretoken":
            self.fields[name] = given.get("value", "")

    def handle_data(self, data: str) -> None:
        if self.lasttag == "textarea" and self._open:
            self.fields[self._open], self._open = data.removeprefix("\n"), ""
