"""Decides for each keyframe whether the files or the project prevail, and which ids its people get."""

import polars as pl

from formats.annotations import KEYFRAME
from movies.models import Keyframe
from releases.imports.reader import FIRST_SCENE_PERSON, PERSON, Contents

# Beside labels, which are from 0, what can be known of a person. Person ids count down from FIRST_ID.
EXISTS, SETTLED, NO_LABEL, FIRST_ID = -1, -2, -3, -4
NOBODY = -1


def decided(
    contents: Contents, stored: pl.DataFrame, stored_people: pl.DataFrame, replace: bool
) -> pl.DataFrame:
    """Every keyframe of the files: whether it is filled, whether it is excluded, or why it is left alone."""
    peopled = stored.join(stored_people, on=KEYFRAME, how="semi")
    imported = pl.concat([stored.filter("checked"), peopled.filter(~pl.col("checked"))])
    imported = imported.filter(~pl.col("worked_on")).select(KEYFRAME)
    # A tracker's ids are only suggestions, which the project does not keep apart from its linker's.
    people = contents.people.with_columns(pl.when(pl.col("score").is_null()).then("person_id"))
    theirs = _facts(people.join(imported, on=KEYFRAME, how="semi"), contents.empty)
    ours = _facts(
        stored_people.join(imported, on=KEYFRAME, how="semi"),
        imported.join(stored_people, on=KEYFRAME, how="anti"),
    )
    marks = {
        "given": pl.concat([contents.people.select(KEYFRAME), contents.empty]),
        "barred": contents.excluded,
        "unsettled": contents.unsettled,
        "scored": contents.people.drop_nulls("score"),
        "earlier": imported,
        "adds": theirs.join(ours, on=theirs.columns, how="anti"),
        "drops": ours.join(theirs, on=theirs.columns, how="anti"),
    }
    keyframes = pl.concat([marks["given"], contents.excluded, contents.unsettled]).unique()
    for name, marked in marks.items():
        marked = marked.select(KEYFRAME).unique().with_columns(pl.lit(True).alias(name))
        keyframes = keyframes.join(marked, on=KEYFRAME, how="left")
    keyframes = keyframes.join(stored, on=KEYFRAME, how="left").with_columns(
        pl.col(pl.Boolean).fill_null(False)
    )

    given, barred, unsettled, scored, earlier, adds, drops = map(pl.col, marks)
    worked_on, is_new = pl.col("worked_on"), pl.col("status").is_null()
    supersedes = (adds | drops) if replace else (adds & ~drops)
    # A detector's boxes give way to anything, and add nothing to a keyframe whose people are known.
    is_checked = pl.col("checked")
    if not replace:
        supersedes &= ~scored
    takes_unchecked = ~(earlier & scored) | adds | drops
    filled = given & ~worked_on & pl.when(is_checked).then(supersedes).otherwise(takes_unchecked)
    is_open = pl.col("status").eq_missing(Keyframe.Status.OPEN.value)
    excluded = (is_new & (barred | unsettled)) | (is_open & barred & ~worked_on)
    left_alone = (
        pl.when(worked_on & (given | barred))
        .then(pl.lit("worked_on"))
        .when(given & ~filled & adds)
        .then(pl.lit("conflicting"))
        .when(~filled & ~excluded)
        .then(pl.lit("unchanged"))
    )
    return keyframes.select(*KEYFRAME, "checked", filled=filled, excluded=excluded, left_alone=left_alone)


def _facts(people: pl.DataFrame, empty: pl.DataFrame) -> pl.DataFrame:
    """All that is known of some keyframes, a row for each thing, so that two sources can be compared."""
    # Between spans, a lack of labels is a finding. Another rater's must not fill it unasked.
    is_idle = (pl.col("printed") <= FIRST_SCENE_PERSON) & (pl.col("labels").list.len().fill_null(0) == 0)
    facts = [
        people.filter("settled", is_idle).select(*PERSON, fact=pl.lit(NO_LABEL)),
        people.select(*PERSON, fact=pl.lit(EXISTS)),
        people.filter("settled").select(*PERSON, fact=pl.lit(SETTLED)),
        people.select(*PERSON, fact=FIRST_ID - pl.col("person_id")),
        people.select(*PERSON, fact="labels").explode("fact"),
        empty.with_columns(printed=pl.lit(NOBODY), fact=pl.lit(EXISTS)),
    ]
    return pl.concat(facts, how="vertical_relaxed").drop_nulls("fact")


def with_earlier_labels(people: pl.DataFrame, stored: pl.DataFrame) -> pl.DataFrame:
    """In a whole scene, an individual of whom the files say nothing keeps what an earlier import said."""
    earlier = stored.select(*PERSON, was_settled="settled", had=pl.col("labels").fill_null([]))
    keeps = ~pl.col("settled") & (pl.col("labels").list.len() == 0) & pl.col("had").is_not_null()
    return (
        people.join(earlier, on=PERSON, how="left", maintain_order="left")
        .with_columns(
            settled=pl.when(keeps).then("was_settled").otherwise("settled"),
            labels=pl.when(keeps).then("had").otherwise("labels"),
        )
        .select(people.columns)
    )


def with_persons(people: pl.DataFrame, staying: pl.DataFrame) -> pl.DataFrame:
    """A file's ids are kept, unless a tracklet that people have confirmed in the movie has one of them."""
    given = pl.col("person_id")
    in_use = staying.group_by("video_id").agg(free=pl.coalesce(given, "own_id").max() + 1)
    clashing = staying.join(
        people, left_on=["video_id", "own_id"], right_on=["video_id", "person_id"], how="semi"
    )
    people = people.join(in_use, on="video_id", how="left", maintain_order="left")
    free = pl.col("free").fill_null(0)
    clashes = pl.col("video_id").is_in(clashing["video_id"].implode())
    people = people.with_columns(person=given + pl.when(clashes).then(free).otherwise(0))
    first_fresh = pl.max_horizontal(pl.col("person").max().over("video_id") + 1, free)
    fresh = first_fresh + given.is_null().cum_sum().over("video_id") - 1
    return people.with_columns(person=pl.coalesce("person", fresh)).drop("free")
