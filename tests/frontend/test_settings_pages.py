from movies.models import Movie
from projects.models import Project
from tests.frontend.tabs import Tab
from tests.support.scenes import STAND, bare_movie


def splits():
    return dict(Movie.objects.values_list("name", "split"))


def test_settings_return_to_their_page_and_keep_what_another_tab_changed(project, cast):
    first, second = (Tab(cast.admin.client, "/p/lab/settings/") for _ in range(2))
    assert first.post(name="Cages", interval_ms=500, preset="solo").url == "/p/lab/settings/"
    assert "were kept" in second.send(gold_share=0.2)
    assert "Nothing was saved" in second.send(name="Pens")
    assert "Nothing was saved" in Tab(cast.admin.client, "/p/lab/settings/").send(interval_ms=1)

    stored = Project.objects.values_list("name", "interval_ms", "preset", "gold_share", "subject").get()
    assert stored == ("Cages", 500, "solo", 0.2, "person")


def test_a_label_is_renamed_and_retired_on_the_site(project, cast):
    label = project.labels.get(number=STAND)
    tab = Tab(cast.admin.client, f"/p/lab/vocabulary/{label.pk}/edit/")
    assert "already has a label with this name" in tab.send(name="Walk")
    assert tab.post(name="upright", is_retired="on").url == "/p/lab/vocabulary/"
    label.refresh_from_db()
    assert label.name == "upright" and label.retired


def test_ticked_movies_move_with_their_group_but_not_from_an_old_page(project, cast):
    a, _, c = (bare_movie(project, 2, name) for name in "abc")
    Movie.objects.exclude(name="c").update(group="cage")
    tab = Tab(cast.admin.client, "/p/lab/splits/")
    assert "Tick the movies" in tab.send(seed=None, split="test")
    moved = tab.send(seed=None, movie=a.pk, split="test")
    assert "1 of them to stay with their group" in moved
    assert "nothing was moved" in tab.send(seed=None, movie=c.pk, split="val")

    assert splits() == {"a": "test", "b": "test", "c": "train"}
    totals = [(total["movies"], total["keyframes"]) for total in moved.page.context["totals"]]
    assert totals == [(1, 2), (0, 0), (2, 4)]


def test_a_seed_moves_movies_only_after_its_preview(project, cast):
    for name in "abcdef":
        bare_movie(project, 1, name)
    preview = Tab(cast.admin.client, "/p/lab/splits/?seed=3")
    assert set(splits().values()) == {"train"}
    preview.post(seed=3)
    assert splits() == {movie.name: split for movie, split in preview.page.context["page"]}
    assert set(splits().values()) == {"train", "val", "test"}
