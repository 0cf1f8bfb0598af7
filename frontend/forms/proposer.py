from django import forms

from core.errors import BadInput
from detection.proposals import TRAINED
from detection.sources import check_proposer
from frontend.forms.concurrent_edits import MergingForm
from training.models import Run


class ProposerForm(MergingForm):
    """For a form of a project that has its `proposer`."""

    def clean_proposer(self) -> str:
        """One that was chosen earlier and has gone must not hold up a change to something else."""
        name = self.cleaned_data["proposer"]
        if not name or "proposer" not in self.changed_data:
            return name
        if name.startswith(TRAINED):
            if not Run.objects.filter(kind=Run.Kind.PROPOSER, weights=name).exists():
                raise forms.ValidationError(f"No finished run has fine-tuned a proposer called “{name}”.")
            return name
        try:
            check_proposer(name)
        except BadInput as error:
            raise forms.ValidationError(str(error)) from error
        return name
