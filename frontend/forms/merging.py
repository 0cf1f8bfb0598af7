"""A form that may have been open while someone else changed the same row."""

from collections.abc import Sequence
from typing import Any

from django import forms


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
        for field in self.fields.values():
            field.show_hidden_initial = stored
        self._clashes = self._merge() if stored and self.is_bound else []

    def full_clean(self) -> None:
        super().full_clean()
        for field in self._clashes:
            self.add_error(
                field.name,
                f"This was changed to {_in_words(field)} after you opened the page, so nothing was saved. "
                "Save again to go ahead with what is shown here.",
            )

    def _merge(self) -> list[forms.BoundField]:
        """Brings the sent data up to date. Returns the fields whose change the author has to see first."""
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
        return [field for field in changed if field.name in edited]


def _text(value: Any) -> str:
    """As a browser would send it back, which is with line ends of its own."""
    return "" if value is None else str(value).replace("\r\n", "\n")


def _in_words(field: forms.BoundField) -> str:
    choices = {_text(value): label for value, label in getattr(field.field, "choices", ())}
    words = choices.get(_text(field.initial), _text(field.initial))
    return f"“{words}”" if words else "nothing"
