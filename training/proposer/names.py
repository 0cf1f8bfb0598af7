from core.errors import BadInput
from detection.proposals import TRAINED
from detection.sources import check_proposer
from training.models import Run


def check_chosen_proposer(name: str) -> None:
    """Refuses a name that cannot load. An empty one lets Tercet choose."""
    if name.startswith(TRAINED):
        if not Run.objects.filter(kind=Run.Kind.PROPOSER, weights=name).exists():
            raise BadInput(f"No finished run has fine-tuned a proposer called “{name}”.")
    elif name:
        check_proposer(name)
