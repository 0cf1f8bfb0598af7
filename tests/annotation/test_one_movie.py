"""“Label this movie”: the queue's tasks, for one movie only."""

from projects.new_project import create_project
from tests.support.scenes import SIT, STAND, bare_movie, place_people, use_preset


def test_a_movie_is_labelled_ahead_of_the_queue_and_says_when_it_is_done(project, cast):
    use_preset(project, "solo")
    first, second = (place_people(bare_movie(project, 3, name), stage="boxes") for name in ("a", "b"))
    annotator, stages = cast.annotators[0], []
    while task := annotator.do(STAND, movie=second.pk):
        assert task["movie"]["id"] == second.pk
        stages.append(task["stage"])

    assert stages == ["boxes", "links", "propose"]
    assert (
        annotator.post("tasks/next", movie=second.pk).json()["reason"]
        == "This movie has nothing more to label."
    )
    assert annotator.next()["movie"]["id"] == first.pk


def test_only_that_movies_skipped_work_comes_back(project, cast):
    first, second = (place_people(bare_movie(project, 2, name)) for name in ("a", "b"))
    annotator = cast.annotators[0]
    for movie in (first, second):
        annotator.post("tasks/skip", tasks=[annotator.next(movie=movie.pk)["id"]])

    assert annotator.post("tasks/next", movie=second.pk, skipped=False).json()["skipped"]
    task = annotator.next(movie=second.pk)
    assert task["movie"]["id"] == second.pk
    assert annotator.next(skipped=False, holding=[task["id"]]) is None


def test_a_reviewer_can_keep_to_one_movie(project, cast):
    use_preset(project, "lean")
    first, second, calm = (place_people(bare_movie(project, 2, name)) for name in "abc")
    project.members.filter(user=cast.annotators[2].user).delete()
    for movie in (first, second):
        cast.annotators[0].do(STAND, movie=movie.pk)
        cast.annotators[1].do(SIT, movie=movie.pk)

    assert cast.admin.next(review=True, movie=second.pk)["movie"]["id"] == second.pk
    reply = cast.admin.post("tasks/next", review=True, movie=calm.pk).json()
    assert reply["reason"] == "Nothing in this movie needs a reviewer."


def test_another_projects_movie_is_not_found(project, cast):
    foreign = place_people(bare_movie(create_project("other"), 2))
    response = cast.annotators[0].post("tasks/next", movie=foreign.pk)
    assert response.status_code == 404
    assert "no such movie" in response.json()["detail"]
