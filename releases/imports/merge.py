"""Moves staged keyframes into the project's movies of the same names.

It is plain SQL over many movies at once, since their annotators wait for it.
"""

from collections.abc import Iterable

from django.db import connection

from movies.models import LockedMovie
from projects.models import Project

PAIR_UP = [
    """CREATE TEMPORARY TABLE joining AS
    SELECT s.id AS staged, m.id AS movie, m.interval_ms AS step,
        1 + COALESCE((SELECT MAX(person) FROM detection_box WHERE movie_id = s.id), 0)
          + COALESCE((SELECT MAX(person) FROM detection_box WHERE movie_id = m.id), 0) AS free_person
    FROM movies_movie s JOIN movies_movie m ON m.name = s.name
    WHERE s.project_id = %(hidden)s AND m.id IN ({movies})""",
    """CREATE TEMPORARY TABLE arriving AS
    SELECT s.id AS staged, k.id AS existing, j.movie, s.time_ms + j.step AS next_ms,
        s.proposed AS filled, s.checked AS is_checked, s.status <> 'open' AS barred,
        s.linked AS identified, s.links_verified AS is_verified, s.ready AS is_ready
    FROM joining j JOIN movies_keyframe s ON s.movie_id = j.staged
    LEFT JOIN movies_keyframe k ON k.movie_id = j.movie AND k.time_ms = s.time_ms""",
    "ANALYZE joining",
    "ANALYZE arriving",
    # The keyframes that stay as they are, but whose predecessor changes.
    """CREATE TEMPORARY TABLE successors AS
    SELECT k.id FROM arriving a JOIN movies_keyframe k ON k.movie_id = a.movie AND k.time_ms = a.next_ms
    EXCEPT SELECT existing FROM arriving WHERE filled""",
    "ANALYZE successors",
]
FILLED = "(SELECT existing FROM arriving WHERE filled)"
BARRED = "(SELECT existing FROM arriving WHERE barred)"
SUCCESSORS = "(SELECT id FROM successors)"
CLOSE_ROUNDS = "UPDATE annotation_round SET stage = 'settled', wanted = 0, rank = NULL"

# Boxes and rounds keep their rows, so that an answer to a task that is already out is kept, uncounted.
GIVE_WAY = [
    f"""DELETE FROM consensus_truth
    WHERE box_id IN (SELECT id FROM detection_box WHERE keyframe_id IN {FILLED})""",
    f"""UPDATE detection_box SET removed = 'edit', link_score = NULL, link_verified = FALSE
    WHERE keyframe_id IN {FILLED} AND removed = ''""",
    f"{CLOSE_ROUNDS} WHERE keyframe_id IN {FILLED}",
    f"{CLOSE_ROUNDS} WHERE keyframe_id IN {SUCCESSORS} AND kind = 'links'",
    f"UPDATE annotation_round SET rank = NULL WHERE keyframe_id IN {BARRED}",
    # The file's person ids stay, so other tracklets with those ids take new ones, with their names.
    """UPDATE detection_individual AS i SET person = i.person + j.free_person FROM joining j
    WHERE i.movie_id = j.movie
    AND EXISTS (SELECT 1 FROM detection_box s WHERE s.movie_id = j.staged AND s.person = i.person)
    AND 1 = (SELECT MIN(
            CASE WHEN b.origin = 'scene' OR b.origin = 'import' AND b.link_verified THEN 0 ELSE 1 END)
        FROM detection_box b WHERE b.movie_id = j.movie AND b.person = i.person AND b.removed = '')""",
    """UPDATE detection_box AS b SET person = b.person + j.free_person FROM joining j
    WHERE b.movie_id = j.movie AND b.removed = '' AND NOT (b.origin = 'import' AND b.link_verified)
    AND b.origin <> 'scene'
    AND EXISTS (SELECT 1 FROM detection_box s WHERE s.movie_id = j.staged AND s.person = b.person)""",
]
MOVE_IN = [
    """UPDATE movies_keyframe AS k SET proposed = TRUE, checked = a.is_checked, revision = k.revision + 1,
        linked = a.identified, links_verified = a.is_verified, ready = a.is_ready AND k.status = 'open'
    FROM arriving a WHERE k.id = a.existing AND a.filled""",
    f"UPDATE movies_keyframe SET status = 'excluded', ready = FALSE WHERE id IN {BARRED}",
    f"UPDATE movies_keyframe SET linked = FALSE WHERE id IN {SUCCESSORS} AND NOT links_verified",
    """UPDATE movies_keyframe AS k SET movie_id = a.movie
    FROM arriving a WHERE k.id = a.staged AND a.existing IS NULL""",
    *(
        f"""UPDATE {table} AS t SET movie_id = a.movie, keyframe_id = COALESCE(a.existing, a.staged)
        FROM arriving a WHERE t.keyframe_id = a.staged"""
        for table in ("detection_box", "annotation_round")
    ),
]
HAS_PREDECESSOR = """EXISTS (SELECT 1 FROM detection_box p WHERE p.removed = ''
    AND p.movie_id = j.movie AND p.person = b.person AND p.time_ms = b.time_ms - j.step)"""
# Where this import borders on other work, a link stands only if the person is on both sides.
MEND_LINKS = [
    f"""UPDATE detection_box AS b SET link_score = CASE WHEN b.link_score IS NULL THEN 1 END FROM joining j
    WHERE b.movie_id = j.movie AND b.removed = '' AND CASE
        WHEN b.link_score IS NULL THEN b.origin = 'import' AND b.link_verified AND {HAS_PREDECESSOR}
        ELSE NOT {HAS_PREDECESSOR} END""",
]
TIDY = [f"DROP TABLE {table}" for table in ("joining", "arriving", "successors")]
BEFORE = {"sqlite": ["PRAGMA cache_size = -262144"]}  # in KiB; the default writes each page many times over
AFTER = {
    "sqlite": ["PRAGMA cache_size = -2000"],
    # Checking the moved rows' keys now keeps that out of the time for which later movies are locked.
    "postgresql": ["SET CONSTRAINTS ALL IMMEDIATE", "SET CONSTRAINTS ALL DEFERRED"],
}


def join_movies(hidden: Project, movies: Iterable[LockedMovie]) -> None:
    statements = PAIR_UP + GIVE_WAY + MOVE_IN + MEND_LINKS + TIDY
    listed = ", ".join(str(movie.pk) for movie in movies)
    with connection.cursor() as cursor:
        for statement in BEFORE.get(connection.vendor, []) + statements + AFTER[connection.vendor]:
            cursor.execute(statement.format(movies=listed), {"hidden": hidden.pk})
