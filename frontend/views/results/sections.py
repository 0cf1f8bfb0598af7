"""What the results page shows. Each section has a table for everyone, and a page of groups side by side."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl
from django.core.paginator import Page, Paginator

from bouts.budgets import LENGTH_MS
from bouts.observations import Pick
from core.colours import label_colour
from frontend.views.results import tables
from frontend.views.results.choice import Choice
from frontend.views.results.ethogram import ethograms
from releases.model_labels import silence_in_words
from releases.summary import MOST_NAMED

Row = dict[str, Any]

GROUPS_ON_A_PAGE = 12
ETHOGRAMS_ON_A_PAGE = 5
# Side by side, unless the user picks them.
USUAL_LABELS = 10
MOST_PAIRS = 30
PAIRS_SIDE_BY_SIDE = 6


def sections(choice: Choice) -> Row:
    everyone = choice.activity.each(lambda table: table.with_columns(group=pl.lit(0)))
    whole = tables.budgets(choice, everyone, ["group"]).sort("seconds", descending=True, maintain_order=True)
    budget: list[Row] = [
        _label(choice, row["label"])
        | row
        | {"percent": "" if row["share"] is None else f"{row['share']:.1%}", "time": duration(row["seconds"])}
        | _model_part(row)
        for row in whole.iter_rows(named=True)
        if row["seconds"] or row.get("corrected_seconds")
    ]
    picked = choice.asked.getlist("show")
    labels = [row for row in budget if str(row["id"]) in picked] or budget[:USUAL_LABELS]
    page, groups = _page(choice.groups, GROUPS_ON_A_PAGE, choice.asked.get("page"))
    lanes_page, drawn = _page(
        choice.individuals.drop_nulls("person"), ETHOGRAMS_ON_A_PAGE, choice.asked.get("lanes")
    )
    shown = choice.activity_in(groups)
    pairs = _pairs(
        choice, tables.changes(choice, everyone, ["group"]), [row["id"] for row in labels] * bool(picked)
    )

    def compared(
        table: pl.DataFrame, columns: Sequence[Row], keys: list[str], cell: Callable[[Row], Row]
    ) -> Row:
        found = table.rows_by_key(["group", *keys], named=True, unique=True)
        rows = [
            {
                "title": title,
                "time": duration(ms / 1000),
                "cells": [
                    cell(found.get((group, *(column[key] for key in keys)), {}))
                    | {"colour": column["colour"]}
                    for column in columns
                ],
            }
            for group, title, ms in groups.iter_rows()
        ]
        return {"columns": columns, "rows": rows} if choice.groups.height > 1 and columns else {}

    in_view_s = float(choice.groups["ms"].sum()) / 1000
    return {
        "in_view": duration(in_view_s) if in_view_s else "",
        "individuals": choice.individuals.drop_nulls("person").height,
        "bouts": choice.activity.bouts.height,
        "unlinked": choice.individuals["person"].has_nulls(),
        "budget": [row | {"partly": row["seconds_in_view"] < in_view_s - 0.001} for row in budget],
        "coverage": f"{max(whole['coverage'], default=0):.1%}",
        "picked": _picked(choice),
        "absent": whole["seconds"].count() - len(budget),
        "model": _model_summary(choice, in_view_s),
        "labels": [row["id"] for row in labels],
        "page": page,
        "shares": compared(tables.budgets(choice, shown, ["group"]), labels, ["label"], _share),
        "lanes_page": lanes_page,
        "ethograms": ethograms(choice, drawn, labels if picked else budget),
        "lengths": _lengths(choice, tables.lengths(choice, everyone, ["group"]), budget),
        "medians": compared(tables.lengths(choice, shown, ["group"]), labels, ["label"], _median),
        "pairs": pairs,
        "counts": compared(
            tables.changes(choice, shown, ["group"]), pairs[:PAIRS_SIDE_BY_SIDE], ["label", "then"], _times
        ),
    }


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{round(seconds, 2):g} s"
    return f"{seconds / 60:.1f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _page(rows: pl.DataFrame, size: int, number: str | None) -> tuple[Page, pl.DataFrame]:
    page = Paginator(range(rows.height), size).get_page(number)
    return page, rows.slice((page.number - 1) * size, size)


def _label(choice: Choice, number: int) -> Row:
    return {"id": number, "name": choice.results.labels[number].name, "colour": label_colour(number)}


def _share(row: Row) -> Row:
    if row["share"] is None:
        return {"text": "none yet" if row["share_note"] else "not asked"}
    cell = {"text": f"{row['share']:.1%}" if row["share"] else "0", "bar": f"{row['share']:.1%}"}
    return cell | _model_part(row)


def _model_part(row: Row) -> Row:
    """Of a budget's row: the model's time in it, and the figure that the checks correct it to."""
    if not row.get("model_seconds_in_view") or row["share"] is None:
        return {}
    by_model, share = row["model_seconds"] / row["seconds_in_view"], row["share"]
    part = {
        "modelled": True,
        "model_time": duration(row["model_seconds"]),
        "model_bar": {"x": f"{share - by_model:.1%}", "width": f"{by_model:.1%}"},
    }
    if row["checks"] is None:
        return part
    low, high = row["share_low"], row["share_high"]
    return part | {"corrected": f"{row['corrected_share']:.1%}", "interval": f"{low:.1%} to {high:.1%}"}


def _picked(choice: Choice) -> Row:
    """What the shares leave out. Of the movies with marked bouts, it gives the first few."""
    picked, movies = choice.activity.picked, choice.results.manifest.movies
    marked = (
        picked.filter(pick=Pick.MARKED.value).sort("movie", "person").unique("movie", maintain_order=True)
    )
    return {
        "chosen": not picked.filter(pick=Pick.CHOSEN.value).is_empty(),
        "marked": [
            {"name": movies[place].name, "link": choice.player(place, person or 0, 0)}
            for place, person in marked.select("movie", "person").head(MOST_NAMED).iter_rows()
        ],
        "more": max(marked.height - MOST_NAMED, 0),
    }


def _model_summary(choice: Choice, in_view_s: float) -> Row:
    seconds = choice.activity.modelled.select(LENGTH_MS.sum()).item() / 1000
    if not seconds:
        return {}
    silence = silence_in_words(choice.results.manifest)
    return {"time": duration(seconds), "percent": f"{seconds / in_view_s:.0%}", "silence": " ".join(silence)}


def _median(row: Row) -> Row:
    return {"text": duration(row["median"]) if row else "–"}


def _times(row: Row) -> Row:
    return {"text": f"{row.get('times', 0):,}"}


def _lengths(choice: Choice, table: pl.DataFrame, budget: list[Row]) -> list[Row]:
    """In the budget's order, each with the places of a box plot on one logarithmic scale."""
    if table.is_empty():
        return []
    least, most = table.select(pl.min("shortest") / 1.2, pl.max("longest") * 1.2).row(0)
    bouts = choice.activity.bouts
    longest = bouts.filter(LENGTH_MS.max().over("label") == LENGTH_MS).unique("label", keep="first")
    moments = {label: at for label, *at in longest.select("label", "movie", "person", "first_ms").iter_rows()}
    found, rows = table.rows_by_key("label", named=True, unique=True), []
    for label in (label for label in budget if label["id"] in found):
        row = found[label["id"]]
        spread = [row[name] for name in ("shortest", "lower_quartile", "median", "upper_quartile", "longest")]
        places = [math.log(length / least) / math.log(most / least) for length in spread]
        plot = {
            "places": [f"{place:.1%}" for place in places],
            "box": f"{max(places[3] - places[1], 0.01):.1%}",
        }
        texts = {
            "texts": [duration(length) for length in spread],
            "link": choice.player(*moments[label["id"]]),
        }
        rows.append(label | row | plot | texts)
    return rows


def _pairs(choice: Choice, table: pl.DataFrame, labels: list[int]) -> list[Row]:
    """The commonest. With `labels`, only those that start or end with one of them."""
    if labels:
        table = table.filter(pl.any_horizontal(pl.col("label", "then").is_in(labels)))
    commonest = table.sort("times", descending=True, maintain_order=True).head(MOST_PAIRS)
    return [
        _label(choice, row["label"])
        | row
        | {"next": _label(choice, row["then"]), "percent": f"{row['share']:.0%}"}
        for row in commonest.iter_rows(named=True)
    ]
