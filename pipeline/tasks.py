"""Workers look in each app's `tasks` for its jobs."""

from movies.mends import mend_movie
from pipeline.ingest.preparation import complete_scene, cut_movie, link_people, propose_boxes
from pipeline.ingest.replacement import replace_proposals
from pipeline.recount import recount_movie, requeue_movie

MOVIE_JOBS = (
    cut_movie,
    mend_movie,
    propose_boxes,
    link_people,
    complete_scene,
    recount_movie,
    requeue_movie,
    replace_proposals,
)
