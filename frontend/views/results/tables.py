"""The results as tables, for everyone together or by group, and as CSV."""

from collections.abc import Iterator, Sequence

import polars as pl
from django.http import StreamingHttpResponse

from bouts.activity import INDIVIDUAL
from bouts.budgets import LENGTH_MS, budget, seconds
from evaluation.results import Behaviour
from frontend.views.results.choice import Choice
from releases.corrected_budgets import SHARES, corrected_budget
from releases.exports.downloads import CONTENT_TYPES, attachment
from releases.exports.tables import MODEL_SECONDS, for_spreadsheets, write_csv

GROUPS_AT_ONCE = 5000


def budgets(choice: Choice, activity: Behaviour, by: Sequence[str]) -> pl.DataFrame:
    results = choice.results
    if results.manifest.model:
        rows = corrected_budget(results.manifest, results.activity, activity, list(results.labels), by)
        return rows.with_columns(pl.col("share", *SHARES).round(6))
    return (
        budget(activity, list(results.labels), by).drop(MODEL_SECONDS).with_columns(pl.col("share").round(6))
    )


def lengths(choice: Choice, activity: Behaviour, by: Sequence[str]) -> pl.DataFrame:
    spread = {"shortest": 0, "lower_quartile": 0.25, "median": 0.5, "upper_quartile": 0.75, "longest": 1}
    return (
        activity.bouts.group_by(*by, "label")
        .agg(
            bouts=pl.len(),
            mean=seconds(LENGTH_MS.mean()),
            **{name: seconds(LENGTH_MS.quantile(share, "linear")) for name, share in spread.items()},
            cut_short=pl.sum("cut_short"),
            **_if_model(choice, model_bouts=(pl.col("model_ms") > 0).sum()),
        )
        .sort(*by, "label")
    )


def changes(choice: Choice, activity: Behaviour, by: Sequence[str]) -> pl.DataFrame:
    """`share` is of all that follows the first label."""
    by_model = _if_model(choice, model_times=pl.sum("by_model"))
    counted = activity.transitions.group_by(*by, "label", "then").agg(times=pl.len(), **by_model)
    share = pl.col("times") / pl.sum("times").over(*by, "label")
    return counted.with_columns(share=share.round(6)).sort(*by, "label", "then")


def bout_rows(choice: Choice, activity: Behaviour, by: Sequence[str]) -> pl.DataFrame:
    names = choice.individuals.select(*INDIVIDUAL, "movie_name", "individual")
    return activity.bouts.join(names, INDIVIDUAL, maintain_order="left").select(
        *by,
        movie="movie_name",
        individual=pl.coalesce("individual", pl.col("person").cast(pl.String)),
        label="label",
        start=seconds(pl.col("start_ms")),
        end=seconds(pl.col("end_ms")),
        duration=seconds(LENGTH_MS),
        cut_short="cut_short",
        source="source",
        **_if_model(choice, model_seconds=seconds(pl.col("model_ms"))),
    )


def _if_model(choice: Choice, **columns: pl.Expr) -> dict[str, pl.Expr]:
    return columns if choice.results.manifest.model else {}


# By the name of the CSV file.
TABLES = {"budget": budgets, "ethogram": bout_rows, "bout_lengths": lengths, "bout_transitions": changes}


def download(choice: Choice, name: str) -> StreamingHttpResponse:
    labels = {number: label.name for number, label in choice.results.labels.items()}
    title = str(for_spreadsheets(choice.by_words))

    def parts() -> Iterator[pl.DataFrame]:
        for first in range(0, max(choice.groups.height, 1), GROUPS_AT_ONCE):
            groups = choice.groups.slice(first, GROUPS_AT_ONCE)
            table = TABLES[name](choice, choice.activity_in(groups), ["group"])
            titles = dict(groups.select("group", "title").iter_rows())
            named = {"group": titles, "label": labels, "then": labels}
            table = table.with_columns(
                pl.col(column).replace_strict(names, return_dtype=pl.String).cast(pl.String)
                for column, names in named.items()
                if column in table.columns
            )
            table = table.with_columns(_safe(column) for column in table if column.dtype == pl.String)
            yield table.rename({"group": "group" if title in table.columns else title})

    headers = attachment(f"{choice.project.slug}-{name}.csv")
    return StreamingHttpResponse(write_csv(parts()), content_type=CONTENT_TYPES["csv"], headers=headers)


def _safe(texts: pl.Series) -> pl.Series:
    changed = {text: safe for text in texts.drop_nulls().unique() if (safe := for_spreadsheets(text)) != text}
    return texts.replace(changed) if changed else texts
