"""Editing on a movie's page, in Chromium. The expected tables are counted by hand."""

import csv
from pathlib import Path
from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from annotation.models import Answer
from movies.models import Movie
from projects.models import Project
from tests.frontend.movie_page import Watcher
from tests.frontend.quality_pages import text_of
from tests.releases.imports import imported, written
from tests.support.edits import exported, label_by_model, people
from tests.support.scenes import (
    LEFT,
    RIGHT,
    SIT,
    STAND,
    TALK,
    WALK,
    Person,
    bare_movie,
    cut_movie,
    finish,
    place_people,
    truth,
    use_preset,
)
from tests.support.settled import settle
from tests.support.whole_scenes import make_whole_scene, scene_movie


class Editor(Watcher):
    def wait(self):
        super().wait()
        self.page.locator("#saving[data-state]").wait_for()

    def saved(self):
        expect(self.page.locator("#saving")).to_have_attribute("data-state", "saved")
        self.wait()

    def reload(self):
        self.page.reload()
        self.wait()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=3)
        self.page.mouse.up()
        self.wait()

    def drag_in_picture(self, x1, y1, x2, y2):
        plane = self.page.locator("#player .plane").bounding_box()
        ends = ((x1, y1), (x2, y2))
        self.drag(*((plane["x"] + x * plane["width"], plane["y"] + y * plane["height"]) for x, y in ends))

    def drag_edge(self, first_second, edge, seconds):
        """Of the one bout that starts on that keyframe, which is not the movie's first or last."""
        bout = self.page.locator(f".bout[data-first='{first_second * 1000}']")
        length = int(bout.get_attribute("data-last")) / 1000 - first_second + 1
        handle = bout.locator(f".edge[data-edge={edge}]").bounding_box()
        x, y = handle["x"] + handle["width"] / 2, handle["y"] + handle["height"] / 2
        self.drag((x, y), (x + seconds * bout.bounding_box()["width"] / length, y))

    def download(self, project, format):
        self.page.goto(self.page.url.partition("/p/")[0] + f"/p/{project.slug}/export/")
        self.page.locator(f"input[name=format][value={format}]").check()
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download").click()
        return Path(download.value.path())

    def table(self, project, format, *figures):
        rows = csv.DictReader(self.download(project, format).read_text("utf-8-sig").splitlines())
        found = [(row["individual"], row["label"], *(float(row[name]) for name in figures)) for row in rows]
        return sorted(row for row in found if any(row[2:]))  # a budget lists the other labels as zero


@pytest.fixture
def finished(project, film):
    """Adds a movie that its one admin has labelled throughout as standing."""

    def add(seconds, people):
        use_preset(project, "solo")
        movie, admin = film(seconds, people), Person(project, "admin")
        finish([admin], STAND)
        return movie, admin

    return add


def test_someone_alone_adds_a_missed_person_joins_them_moves_an_edge_and_takes_the_results_out(
    project, finished, page, live_server, accessibility_faults
):
    movie, admin = finished(12, lambda time: {0: LEFT} | ({1: RIGHT} if 1000 <= time <= 3000 else {}))
    editor = Editor(page, live_server, admin, movie)

    editor.go_to("0:07")
    editor.drag_in_picture(*RIGHT)
    editor.press("3", "3", "c", "c")  # walking, and carried on to 0:09
    expect(page.get_by_role("button", name="Is it Individual 1, last seen at 0:03?")).to_be_visible()
    assert not accessibility_faults(page)
    editor.press("Shift+J")
    expect(page.get_by_role("dialog")).to_contain_text("last seen at 0:03")
    assert not accessibility_faults(page)
    editor.press("Enter", "Shift+N")
    page.keyboard.type("Ada")
    editor.press("Enter")
    editor.go_to("4")
    editor.press("b", "Escape", "2")
    editor.go_to("6")
    editor.press("2")  # the other sits on 0:04 and 0:05
    editor.drag_edge(4, "last", 3)
    editor.saved()
    editor.reload()

    assert editor.bouts(".lane[aria-label=Ada]") == ["stand, 0:00.5 to 0:03.5", "walk, 0:06.5 to 0:09.5"]
    assert editor.table(project, "bouts", "start", "end", "duration") == [
        ("0", "sit", 3.5, 8.5, 5),
        ("0", "stand", 0, 3.5, 3.5),
        ("0", "stand", 8.5, 11.5, 3),
        ("Ada", "stand", 0.5, 3.5, 3),
        ("Ada", "walk", 6.5, 9.5, 3),
    ]
    assert editor.table(project, "budget", "seconds", "share", "bouts") == [
        ("0", "sit", 5, pytest.approx(5 / 11.5, abs=1e-3), 1),
        ("0", "stand", 6.5, pytest.approx(6.5 / 11.5, abs=1e-3), 2),
        ("Ada", "stand", 3, 0.5, 1),
        ("Ada", "walk", 3, 0.5, 1),
    ]
    ava = list(csv.reader(ZipFile(editor.download(project, "ava")).read("train.csv").decode().splitlines()))
    assert sorted((int(row[7]), int(row[1]), int(row[6])) for row in ava) == [
        *((0, second, SIT if 4 <= second <= 8 else STAND) for second in range(12)),
        *((1, second, STAND) for second in (1, 2, 3)),
        *((1, second, WALK) for second in (7, 8, 9)),
    ]
    drawn = [[float(corner) for corner in row[2:6]] for row in ava if int(row[6]) == WALK]
    assert drawn == [pytest.approx(RIGHT, abs=0.005)] * 3
    assert admin.next() is None


def test_a_whole_scene_from_real_spans_is_corrected_and_taken_out(
    project, page, live_server, test_data, tmp_path
):
    name, folder = "20200628_144536", test_data / "room"
    header, *rows = (folder / "segments.csv").read_text().splitlines()
    spans = written(tmp_path, "spans.csv", [header, *(row for row in rows if row.startswith(name))])
    imported(spans, "--project", "room", "--setting", "interval=1")
    room = Project.objects.get(slug="room")
    movie = cut_movie(room, folder / f"{name}.mp4")
    editor = Editor(page, live_server, Person(room, "admin"), movie)

    editor.go_to("0:05")  # the table starts at 0:10
    page.get_by_role("button", name="walk").click()
    editor.go_to("0:08")
    editor.press("/", *"walk", "Enter")
    editor.press("Shift+R", "ArrowRight", "Enter")  # nothing happens on 0:08 and 0:09
    editor.drag_edge(14, "last", -2)  # lying ends earlier, and sleeping starts earlier with it
    assert not page.get_by_role("button", name="Add box").count()
    editor.saved()
    editor.reload()

    bouts = [
        ("walk", 4.5, 7.5),
        ("walk", 9.5, 13.5),
        ("lying", 13.5, 17.5),
        ("sleeping", 17.5, 21.5),
        ("standup", 21.5, 26.5),
        ("walk", 26.5, 29.5),
        ("lying", 29.5, 40.5),
        ("falled", 40.5, 49.5),
        ("standup", 49.5, 52.5),
        ("walk", 52.5, 54.5),
    ]
    assert len(editor.bouts()) == len(bouts)
    assert [row[1:] for row in editor.table(room, "bouts", "start", "end")] == sorted(bouts)
    budget = [("falled", 9, 1), ("lying", 15, 2), ("sleeping", 4, 1), ("standup", 8, 2), ("walk", 12, 4)]
    assert [row[1:] for row in editor.table(room, "budget", "seconds", "share", "bouts")] == [
        (label, seconds, pytest.approx(seconds / 50, abs=1e-3), count) for label, seconds, count in budget
    ]
    names = dict(room.labels.values_list("number", "name"))
    ava = csv.reader(ZipFile(editor.download(room, "ava")).read("train.csv").decode().splitlines())
    assert sorted((names[int(row[6])], int(row[1])) for row in ava) == sorted(
        (label, second) for label, start, end in bouts for second in range(int(start) + 1, int(end) + 1)
    )


def test_two_reviewers_see_each_others_edits_and_overwrite_nothing_unseen(
    project, finished, new_page, live_server
):
    movie, _ = finished(8, (LEFT, RIGHT))
    ann, bob = (
        Editor(new_page(), live_server, Person(project, name, "reviewer"), movie, "?t=2&individual=0")
        for name in ("ann", "bob")
    )
    bob.page.context.set_offline(True)
    ann.press("2", "ArrowRight", "ArrowRight", "2")  # sitting on 0:02 and 0:03
    ann.saved()
    bob.press("3", "3")  # walking on 0:02, which clashes
    bob.press("a", "ArrowRight", "ArrowRight", "a")  # talking, which does not
    expect(bob.page.locator("#saving")).to_have_text("! 2 edits unsent")
    assert "walk, 0:01.5 to 0:02.5" in bob.bouts()

    bob.page.context.set_offline(False)
    expect(bob.page.locator("#news")).to_contain_text(
        "Not saved: “walk” at 0:02. The labels at 0:02 have changed."
    )
    bob.saved()
    expect(ann.page.locator(f".bout[data-label='{TALK}']")).to_have_count(1)
    assert ann.bouts() == bob.bouts()
    assert truth()[2] == truth()[3] == [SIT, STAND, TALK]

    ann.press("u")  # her own edit, and not his
    ann.saved()
    assert truth()[2] == [STAND, STAND, TALK]
    expect(bob.page.locator(f".bout[data-label='{SIT}']")).to_have_count(0)


def test_edits_show_at_once_and_outlast_a_reload_and_signing_in_again(finished, page, live_server):
    movie, admin = finished(8, (LEFT,))
    editor = Editor(page, live_server, admin, movie, "?t=2")
    page.on("dialog", lambda dialog: dialog.accept())
    page.route("**/edits", lambda route: route.abort())
    standing, talking = ["stand, 0:00 to 0:07.5"], f".bout[data-label='{TALK}']"

    editor.press("a", "Space")  # it runs on while the movie plays, and ends with it
    expect(page.locator("#saving")).to_have_text("! 1 edit unsent")
    editor.go_to("5")
    editor.press("Shift+S", "Shift+S", "Shift+H", "Delete")
    expect(page.locator(talking)).to_have_attribute("data-last", "4000")
    editor.go_to("3")
    editor.press("Shift+S", "Shift+S", "[")
    editor.press("b", "ArrowRight")
    editor.drag_in_picture(0.25, 0.5, 0.45, 0.5)
    moved = editor.left_of(0)
    assert moved == pytest.approx(0.303, abs=0.005)
    editor.press("Escape", "ArrowRight", "b", "Delete")
    expect(page.locator(talking)).to_have_attribute("data-last", "3000")
    editor.press("u", "u", "u", "u", "u", "u")
    assert editor.bouts() == standing
    editor.press(*["Control+y"] * 5, "ArrowRight", "ArrowRight", "Shift+K")
    shown = editor.bouts()
    assert len(shown) == 3

    editor.reload()
    assert editor.bouts() == shown
    assert not Answer.objects.filter(stage="review").exists()
    admin.client.logout()
    page.unroute("**/edits")
    expect(page.locator("#troubles")).to_contain_text("signed out")
    admin.sign_in()
    editor = Editor(page, live_server, admin, movie, "?t=3")
    editor.saved()
    assert (editor.bouts(), editor.left_of(0)) == (shown, pytest.approx(moved))
    assert people(movie) == {0: [0, 1, 2, 3, 4, 5], 1: [6, 7]}
    assert ([second for second, labels in truth().items() if TALK in labels], len(exported(movie))) == (
        [3, 4],
        8,
    )
    editor.press("u")
    editor.saved()
    assert people(movie) == {0: list(range(8))}

    editor.go_to("6")
    editor.press("Control+y")
    editor.saved()
    editor.press("ArrowLeft", "b", "Shift+N", *"Ada", "Enter", "Escape", "ArrowRight")
    editor.saved()
    editor.press("b", "Shift+N", *"ada", "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("This movie already has Ada")
    editor.press("Enter")
    editor.saved()
    assert (people(movie), movie.individuals.get().name) == ({0: list(range(8))}, "Ada")
    editor.press("?")
    expect(page.get_by_role("dialog")).to_contain_text("Join them to someone")


def test_someone_marks_only_the_bouts_and_then_settles_the_rest(
    project, page, live_server, accessibility_faults
):
    project.groups.update(required=False)
    movie = scene_movie(make_whole_scene(project, "Mother", "Pup"), 10)
    Movie.objects.filter(pk=movie.pk).update(cut_to_ms=0, fully_cut=False)
    admin = Person(project, "admin")
    editor = Editor(page, live_server, admin, movie, "?t=2&individual=0")
    editor.press("2", "ArrowRight", "ArrowDown")
    expect(page.locator(".started")).to_contain_text("Mother: sit from 0:02")
    editor.press("Enter")
    editor.saved()
    assert "No share yet" in text_of(admin, "statistics/")

    editor.press("Shift+Enter")
    assert not accessibility_faults(page)
    page.get_by_role("button", name="Only up to 0:03").click()
    editor.saved()
    assert exported(movie) == [0, 1, 2, 3]
    editor.press("Shift+Enter", "Enter")
    editor.saved()
    assert "No share yet" not in text_of(admin, "statistics/")
    editor.press("u")
    editor.saved()
    assert exported(movie) == [0, 1, 2, 3]
    editor.press("Control+y")
    editor.saved()
    assert editor.table(project, "budget", "seconds", "share") == [
        ("Mother", "sit", 2, pytest.approx(2 / 9.5, abs=1e-3))
    ]


def test_a_long_movie_is_edited_with_all_of_it_in_view(project, page, live_server):
    movie = place_people(bare_movie(project, 450), [LEFT])
    settle(movie, lambda person, time_ms: [SIT if 100_000 <= time_ms < 200_000 else STAND])
    Movie.objects.filter(pk=movie.pk).update(cut_to_ms=0, fully_cut=False)
    editor = Editor(page, live_server, Person(project, "admin"), movie)
    held = []
    page.route("**/edits", lambda route: held.append(route))
    editor.press("Shift+A")
    editor.drag_edge(100, "last", -40)
    expect(page.locator("#saving")).not_to_have_attribute("data-state", "saved")
    bouts = ["sit, 1:39.5 to 2:39.5", "stand, 0:00 to 1:39.5", "stand, 2:39.5 to 7:29.5"]
    while not held:
        editor.wait()
    editor.wait()
    assert editor.bouts() == bouts
    held[0].continue_()
    editor.saved()
    assert editor.bouts() == bouts
    assert [second for second, labels in truth().items() if SIT in labels] == list(range(100, 160))


def test_correcting_a_models_bout_adopts_its_other_labels_and_says_that_they_were_in_view(
    project, film, page, live_server
):
    project.assisted = True
    project.save()
    movie = film(4, stage="boxes")
    label_by_model(movie, [WALK, TALK])
    editor = Editor(page, live_server, Person(project, "admin"), movie, "?t=2")
    editor.press("2", "ArrowRight", "2")  # paused on the last keyframe, so that is included
    editor.press("Shift+Enter", "Enter")  # settling the rest leaves the model's labels as they are
    editor.saved()
    decision = {"yes": [SIT, TALK], "no": [], "model_in_view": True}
    assert [answer.body for answer in Answer.objects.all()] == [decision] * 2
    assert (exported(movie), sum("by a model" in bout for bout in editor.bouts())) == ([2, 3], 2)
