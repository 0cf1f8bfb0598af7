"""A project's tabs, by what people come to do, and the pages inside each."""

from dataclasses import dataclass

from django import template
from django.template import RequestContext

from annotation.threads import awaiting
from movies.models import Split
from projects.access import Right, rights_in
from projects.models import Preset, Project
from timeline.lane_views import SEES_LABELS

register = template.Library()


@dataclass(frozen=True)
class Page:
    title: str
    path: str  # below /p/SLUG/
    rights: set[Right]  # one is enough
    for_teams: bool = False
    for_scenes: bool = False
    also: str | None = None  # a further path that counts as this page


@dataclass(frozen=True)
class Tab:
    title: str
    right: Right  # without it, the tab goes by the title of the first page that one may see
    pages: list[Page]


@dataclass(frozen=True)
class Link:
    title: str
    path: str
    current: bool


TABS = [
    Tab(
        "Movies",
        Right.VIEW,
        [
            Page("All movies", "", {Right.VIEW}),
            Page("Splits", "splits/", {Right.RESEARCH}),
            Page("Columns", "movies/columns/", {Right.MANAGE}),
            Page("Import labels", "import/", {Right.MANAGE}),
            Page("Flagged content", "quality/flagged/", {Right.MANAGE}),
        ],
    ),
    Tab("Label", Right.LABEL, [Page("Label", "label/", {Right.LABEL})]),
    Tab(
        "Results",
        Right.VIEW,
        [
            Page("Charts", "statistics/", SEES_LABELS),
            Page("Browse", "browse/", SEES_LABELS, also="similar/"),
            Page("Export", "export/", {Right.RESEARCH}),
            Page("Releases", "export/releases/", {Right.RESEARCH}, for_teams=True),
        ],
    ),
    Tab(
        "Models",
        Right.RESEARCH,
        [
            Page("Assistant", "assistant/", SEES_LABELS),
            Page("Train", "train/", {Right.RESEARCH}),
            Page("Scores", "scores/", {Right.RESEARCH}),
        ],
    ),
    Tab(
        "Team",
        Right.REVIEW,
        [
            Page("Members", "team/", {Right.MANAGE}),
            Page("Progress", "quality/", {Right.REVIEW}, for_teams=True),
            Page("Review", "review/", {Right.REVIEW}, for_teams=True),
            Page("Annotators", "quality/annotators/", {Right.REVIEW}, for_teams=True),
            Page("Classes", "quality/classes/", {Right.REVIEW}, for_teams=True),
            Page("Gold questions", "quality/gold/", {Right.REVIEW}, for_teams=True),
            Page("My work", "my-work/", {Right.LABEL}, for_teams=True),
            Page("Questions", "questions/", {Right.LABEL}),
        ],
    ),
    Tab(
        "Settings",
        Right.MANAGE,
        [
            Page("General", "settings/", {Right.MANAGE}, also="protocol/"),
            Page("Vocabulary", "vocabulary/", {Right.VIEW}),
            Page("Other actions", "quality/notes/", {Right.REVIEW}),
            Page("Individuals", "individuals/", {Right.MANAGE}, for_scenes=True),
        ],
    ),
]


@register.filter
def works_alone(project: Project) -> bool:
    is_solo = all(project.preset_for(split) == Preset.SOLO for split in Split)
    return is_solo and not project.members.filter(user__is_superuser=False).exists()


@register.simple_tag(takes_context=True)
def navigation(context: RequestContext, project: Project) -> dict[str, list[Link]]:
    """The tabs that this user can use, and the pages of the tab that is open."""
    user, path = context.request.user, context.request.path
    rights, alone, root = rights_in(user, project), works_alone(project), f"/p/{project.slug}/"
    starts = {
        root + start: page
        for tab in TABS
        for page in tab.pages
        for start in (page.path, page.also)
        if start is not None and page.rights & rights
    }
    current = starts.get(max(filter(path.startswith, starts), key=len, default=""))

    def is_offered(page: Page) -> bool:
        is_useless = (page.for_teams and alone) or (page.for_scenes and not project.whole_scene)
        return page is current or (bool(page.rights & rights) and not is_useless)

    tabs, inside = [], []
    for tab in TABS:
        if pages := list(filter(is_offered, tab.pages)):
            title = tab.title if tab.right in rights else pages[0].title
            tabs.append(Link(title, root + pages[0].path, current in pages))
            if current in pages and len(pages) > 1:
                inside = [Link(page.title, root + page.path, page is current) for page in pages]
    if Right.LABEL in rights:  # this is how people hear of a question or a reply
        waiting = project.threads.filter(awaiting(user.pk or 0, Right.REVIEW in rights)).count()
        if waiting:
            tabs.append(Link(f"Questions ({waiting})", f"{root}questions/", False))
    return {"tabs": tabs, "pages": inside}
