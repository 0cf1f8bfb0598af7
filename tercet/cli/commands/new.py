from pathlib import Path

import click

from core.errors import BadInput
from core.subjects import PERSON, singular
from tercet.cli import shared
from tercet.processes import startup


@click.command()
@click.argument("slug")
@click.option("--name", help="As pages show it. By default, the slug.")
@click.option(
    "--subject",
    help="What the boxes go around, such as cow or mouse. If Tercet cannot find it, people draw the "
    "first boxes. By default, person.",
)
@click.option("--whole-scene", is_flag=True, help="Label what happens in the picture, and draw no boxes.")
@click.option(
    "--individual",
    "individuals",
    multiple=True,
    metavar="NAME",
    help="With --whole-scene: someone who gets labels of their own. Give it once for each.",
)
@click.option(
    "--labels", type=shared.FILE, help="The actions: a list, a CSV or a label map. By default, AVA's."
)
@click.option(
    "--preset",
    type=click.Choice(["standard", "lean", "solo", "paper"], case_sensitive=False),
    default="standard",
    show_default=True,
    help="Choose solo to label alone.",
)
@click.option(
    "--interval",
    type=click.FloatRange(0.1, 10),
    default=1.0,
    show_default=True,
    help="Seconds between keyframes.",
)
@click.pass_context
def new(
    context: click.Context,
    slug: str,
    name: str | None,
    subject: str | None,
    whole_scene: bool,
    individuals: tuple[str, ...],
    labels: Path | None,
    preset: str,
    interval: float,
) -> None:
    """Make a project. SLUG is its name in addresses and for --project."""
    if individuals and not whole_scene:
        raise BadInput(
            "--individual goes with --whole-scene. With boxes, you name individuals on a movie's page."
        )
    if subject and whole_scene:
        raise BadInput("--subject goes with boxes. A whole scene has none.")
    startup.open_database()

    from django.core.exceptions import ValidationError

    from detection.known_subjects import meaning
    from detection.proposals import proposer_name
    from projects.models import Project
    from projects.new_project import create_project, labels_in

    settings = {"name": name or slug.capitalize(), "preset": preset, "interval_ms": round(interval * 1000)}
    settings["subject"] = singular(subject or PERSON)
    try:
        Project(slug=slug, **settings).clean_fields(exclude=["individuals"])
    except ValidationError:
        raise BadInput(
            "A project's slug is up to 50 letters, digits, hyphens and underscores, "
            "its name up to 100 characters, and its subject up to 50."
        ) from None
    if Project.objects.filter(slug=slug).exists():
        raise BadInput(f"There is already a project called “{slug}”.")
    vocabulary = labels_in(labels) if labels else None
    project = create_project(slug, vocabulary, individuals, whole_scene=whole_scene, **settings)
    context.meta["project"] = slug  # for the audit trail
    if subject:
        shared.say(meaning(proposer_name(project), project.subject))
    shared.say(f"Made the project {slug}. Add videos with: tercet add PATH --project {slug}")
