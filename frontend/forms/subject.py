"""The field in which a project's subject is chosen."""

from typing import Any

from django import forms
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from core.subjects import COCO, singular
from detection.known_subjects import classes_of


class SubjectInput(forms.TextInput):
    """Takes any text, and lists what Tercet can find."""

    proposer = ""

    def render(self, name: str, value: Any, attrs: Any = None, renderer: Any = None) -> SafeString:
        known = classes_of(self.proposer, "") or COCO
        options = format_html_join("", '<option value="{}"></option>', ([one] for one in known))
        if "mouse" not in known:
            options += format_html(
                '<option value="mouse">{}</option>', "the animal: you draw the first boxes"
            )
        field = super().render(name, value, {**(attrs or {}), "list": "known-subjects"}, renderer)
        return format_html('{}<datalist id="known-subjects">{}</datalist>', field, options)


class SubjectField(forms.CharField):
    def __init__(self, proposer: str, **options: Any) -> None:
        super().__init__(
            max_length=50,
            required=False,
            initial="person",
            widget=SubjectInput({"autocomplete": "off", "placeholder": "person"}),
            help_text="Clear it to list what Tercet can find, such as person, cow or dog. Or type anything "
            "else, such as mouse or pig: you then draw the first boxes, and Tercet learns from them.",
            **options,
        )
        self.widget.proposer = proposer

    def clean(self, value: Any) -> str:
        return super().clean(singular(super().clean(value)))
