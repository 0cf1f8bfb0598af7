"""A form that may have been open while someone else changed the same row."""

from collections.abc import Sequence
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest


class MergingForm(forms.ModelForm):
    """Saves only the fields that its author edited, and asks again about one that someone else changed too.

    Each field comes back with the value that the page showed. Afterwards `changed_data` holds the author's
    own edits. Save only those.
    """

    # Fields that move each other, so that an edit to one can undo a change to another.
    linked: Sequence[str] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        stored = not self.instance._state.adding
        for field in self.fields.values() if stored else ():
            field.show_hidden_initial = True
            # Or after Back, a browser puts old values into a fresh page, where they pass for edits.
            field.widget.attrs["autocomplete"] = "off"
        self._clashes: list[forms.BoundField] = []
        self._kept: list[forms.BoundField] = []
        if stored and self.is_bound:
            self._merge()

    def full_clean(self) -> None:
        super().full_clean()
        for field in self._clashes:
            self.add_error(
                field.name,
                f"This was changed to {_in_words(field)} after you opened the page, so nothing was saved. "
                "Save again to go ahead with what is shown here.",
            )

    def say_what_was_kept(self, request: HttpRequest) -> None:
        if self._kept:
            kept = "; ".join(f"{field.label}: {_in_words(field)}" for field in self._kept)
            messages.info(request, f"Later changes to “{self.instance}” were kept. {kept}.")

    def _merge(self) -> None:
        """Brings the sent data up to date, and sorts out what has changed since the page was shown."""
        data = self.data = self.data.copy()  # type: ignore[attr-defined]
        edited, changed = set(), []
        for field in self:
            now, sent = _text(field.initial), _text(field.data)
            seen = _text(data.get(field.html_initial_name, now))
            data[field.html_initial_name] = now
            if sent == seen:
                data[field.html_name] = now
            elif sent != now:
                edited.add(field.name)
            if now not in (seen, sent):
                changed.append(field)
        if edited.intersection(self.linked):
            edited.update(self.linked)
        for field in changed:
            (self._clashes if field.name in edited else self._kept).append(field)


def _text(value: Any) -> str:
    """As a browser would send it back, which is with line ends of its own."""
    return "" if value is None else str(value).replace("\r\n", "\n")


def _in_words(field: forms.BoundField) -> str:
    if isinstance(field.initial, bool):
        return "yes" if field.initial else "no"
    choices = {_text(value): label for value, label in getattr(field.field, "choices", ())}
    words = choices.get(_text(field.initial), _text(field.initial))
    return f"“{words}”" if words else "nothing"
