from pipeline.ingest.progress import progress_of
from quality.summaries import refresh, total
from releases.left_out import keyframe_counts
from tests.support.scenes import STAND, bare_movie, finish, place_people


def test_summaries_exports_and_progress_agree_on_every_stage(project, cast):
    place_people(bare_movie(project, 1, "settled"))
    finish(cast.annotators, STAND)
    place_people(bare_movie(project, 2, "verify"))
    for annotator in cast.annotators:
        annotator.do(STAND, expect="propose")
    for seconds, stage in enumerate(["propose", "links", "boxes"], 3):
        place_people(bare_movie(project, seconds, stage), stage=stage)
    bare_movie(project, 6, "preparing")
    bare_movie(project, 7, "flagged").keyframes.update(status="flagged")
    bare_movie(project, 8, "excluded").keyframes.update(status="excluded")
    movies = list(project.movies.order_by("pk"))

    from_rows = keyframe_counts(project)
    for movie in movies:
        refresh(movie.pk)

    assert total(project, "progress")["keyframes"] == {
        movie.name: seconds for seconds, movie in enumerate(movies, 1)
    }
    left_out = {"labels": 2 + 3, "links": 4, "boxes": 5 + 6, "flagged": 7, "excluded": 8}
    assert from_rows == [{"split": "train", "movies": 8, "keyframes": 1, "left_out": left_out}]
    assert keyframe_counts(project) == from_rows
    assert [progress.done["labelled"] for progress in progress_of(movies)] == [1] + [0] * 7
