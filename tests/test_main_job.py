"""The whole path, with nothing simulated but the annotators: real processes, footage, models and browser."""

import csv
import io
import zipfile

import pytest

from tests.frontend.conftest import browser, new_page  # noqa: F401 (fixtures)
from tests.frontend.driver import Workspace
from tests.support.harness import running
from tests.support.scenes import CARRY, PASSWORD, STAND, WALK

CARRYING, TALKING = "carry/hold (an object)", "talk to (e.g., self, a person, a group)"

# What each of three people sees at each second. Walking stops at 0:01 for one, and 0:02 for two.
OPINIONS = [
    lambda second: ["walk" if second < 1 else "stand", CARRYING],
    lambda second: ["walk" if second < 2 else "stand", TALKING],
    lambda second: ["walk" if second < 2 else "sit" if second >= 5 else "stand"] + [CARRYING] * (second >= 3),
]

# From inside the page, since the browser forgets a response's body when the page is left.
REPORT_TASKS = """const read = Response.prototype.json;
Response.prototype.json = async function () {
    const reply = await read.call(this);
    if (reply.task) await noteTask(reply.task);
    return reply;
};"""


def majority(second):
    return [WALK if second < 2 else STAND] + [CARRY] * (second >= 3)


def join(page, link, name):
    page.goto(link)
    page.get_by_label("Username").fill(name)
    for field in page.get_by_label("password").all():
        field.fill(PASSWORD)
    page.get_by_role("button", name="Create account").click()
    return page


def invitation(admin, role):
    overview = admin.url
    admin.get_by_role("link", name="Team", exact=True).click()
    admin.get_by_label("Role", exact=True).select_option(role)
    with admin.expect_navigation():
        admin.get_by_role("button", name="Make an invitation link").click()
    link = admin.locator("input[readonly]").input_value()
    admin.goto(overview)
    return link


def next_stage(workspace):
    """Waits for a task, or for a queue that is empty and that the worker is not about to fill."""
    ready = workspace.screen.or_(workspace.page.get_by_role("heading", name="Nothing to do right now"))
    ready.wait_for(timeout=300_000)
    return workspace.stage()


def take_a_turn(page, url, opinion):
    """Does everything that the queue has for this person, and says whether there was anything."""
    workspace = Workspace(page, url)
    stages = []
    while (stage := next_stage(workspace)) != "idle":
        stages.append(stage)
        if stage in ("boxes", "links"):
            workspace.accept_all()
        else:
            getattr(workspace, stage)(lambda time: opinion(int(time.split(":")[1])))
    page.goto("about:blank")
    return stages


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_three_annotators_who_disagree_take_a_real_clip_to_ava_csv(test_data, own_site, new_page):  # noqa: F811
    with running("start", test_data / "videos" / "at-home.mp4", env=own_site) as site:
        admin = join(new_page(), site.admin_link(), "lead")
        admin.get_by_label("With a team:").check()
        admin.get_by_role("button", name="Continue").click()
        annotators = [join(new_page(), invitation(admin, "annotator"), f"annotator{n}") for n in (1, 2, 3)]
        researcher = join(new_page(), invitation(admin, "researcher"), "researcher")

        shown, links = {}, set()

        def note_what_is_shown(task):
            if task["stage"] == "boxes":
                shown.update({item["time"] // 1000: item["boxes"] for item in task["items"]})
            if task["stage"] == "links":
                links.update((link["from"], link["to"]) for item in task["items"] for link in item["links"])

        for page in annotators:  # whoever asks just after the worker finishes gets the boxes or links
            page.expose_function("noteTask", note_what_is_shown)
            page.add_init_script(REPORT_TASKS)
        workspace = f"{site.url}/p/default/label/"
        done = []
        while stages := [
            s
            for page, sees in zip(annotators, OPINIONS, strict=True)
            for s in take_a_turn(page, workspace, sees)
        ]:
            done += stages

        researcher.get_by_role("link", name="Export").first.click()
        with researcher.expect_download() as download:
            researcher.get_by_role("button", name="Download").click()
        files = zipfile.ZipFile(io.BytesIO(download.value.path().read_bytes()))

    exported = {name.split("/")[-1]: files.read(name).decode() for name in files.namelist()}
    rows = list(csv.reader(exported["train.csv"].splitlines()))
    assert set(done) == {"boxes", "links", "propose", "verify"}
    assert sorted(shown) == list(range(7))
    assert sum(len(boxes) == 1 for boxes in shown.values()) >= 5  # one person is in view throughout
    assert [row[:7] for row in rows] == [
        ["at-home", f"{second:04d}", *(f"{corner:.3f}" for corner in box["box"]), str(label)]
        for second, boxes in sorted(shown.items())
        for box in boxes
        for label in majority(second)
    ]
    box_of_row = [
        box["id"] for second, boxes in sorted(shown.items()) for box in boxes for _ in majority(second)
    ]
    person = {box_id: row[7] for box_id, row in zip(box_of_row, rows, strict=True)}
    assert len(links) >= 3
    assert all(person[earlier] == person[later] for earlier, later in links)
    assert len(set(person.values())) == len(person) - len(links)
    assert exported["train_excluded_timestamps.csv"] == ""
    assert exported["label_map.pbtxt"].count("label_id") == 80
