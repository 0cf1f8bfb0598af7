import io
import logging
from collections.abc import Iterable, Iterator, Mapping
from json import dumps
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote
from uuid import uuid4

import polars as pl
import requests
from tqdm.auto import tqdm

from tercet_client import uploads
from tercet_client.connection import Connection, TercetError, until
from tercet_client.uploads import PathLike

logger = logging.getLogger("tercet_client")

Label = str | Mapping[str, Any]  # a name, or {"name", "group", "id", "shortcut", "definition"}
Json = dict[str, Any]


def described(labels: Iterable[Label]) -> list[Json]:
    if isinstance(labels, str):
        raise TypeError('Give the labels as a list, such as ["stand", "walk"].')
    return [{"name": label} if isinstance(label, str) else dict(label) for label in labels]


class Project:
    """Movies and labels go by their names. `request` reaches any route that has no method here."""

    def __init__(self, connection: Connection, slug: str) -> None:
        self._connection, self.slug, self._path = connection, slug, f"projects/{quote(slug, safe='')}"

    def __repr__(self) -> str:
        return f"<Project {self.slug} at {self._connection.url}>"

    def request(self, method: str, route: str = "", json: Any = None, **query: Any) -> Any:
        """As in request("GET", "runs/3"). Returns the reply's JSON."""
        return self._connection.json(method, f"{self._path}/{route}".rstrip("/"), json=json, params=query)

    def settings(self, **changes: Any) -> Json:
        """Changes those that are given, and returns all."""
        return dict(self.request("PATCH", json=changes) if changes else self.request("GET"))

    def delete(self, sure: bool = False) -> None:
        """For good. With labels or answers in it, you must be `sure`."""
        self.request("DELETE", sure=sure)

    def labels(self) -> list[Json]:
        groups = self.request("GET", "vocabulary")["groups"]
        return [label | {"group": group["name"]} for group in groups for label in group["labels"]]

    def add_labels(self, labels: Iterable[Label]) -> None:
        self.request("POST", "labels", {"labels": described(labels)})

    def change_label(self, label: str, /, **changes: Any) -> None:
        """Its name, group, shortcut, definition or examples (box ids), or retired=True."""
        self.request("PATCH", f"labels/{_id_of(label, self.labels(), 'label')}", changes)

    def set_group(self, name: str, **settings: Any) -> None:
        """As in set_group("Pose", required=True, limit=1)."""
        self.request("PUT", "groups", {"name": name, **settings})

    def members(self) -> list[Json]:
        return list(self._connection.pages(f"{self._path}/members", page_size=1000))

    def set_member(self, username: str, role: str, **changes: Any) -> None:
        """practice="waived" lets an annotator through, and "due" has them practise."""
        self.request("PUT", "members", {"username": username, "role": role, **changes})

    def remove_member(self, username: str) -> None:
        self.request("DELETE", f"members/{_id_of(username, self.members(), 'member', 'username')}")

    def threads(self) -> list[Json]:
        """Annotators' questions. Others' words are hidden until `read_thread`."""
        return list(self._connection.pages(f"{self._path}/threads", page_size=1000))

    def read_thread(self, thread: int) -> Json:
        """You are then no longer asked to propose or verify in that task."""
        return dict(self.request("POST", f"threads/{thread}/read"))

    def reply(self, thread: int, text: str) -> Json:
        return dict(self.request("POST", f"threads/{thread}/messages", {"key": str(uuid4()), "text": text}))

    def invite(self, name: str = "", role: str = "annotator") -> str:
        """Returns a link with which one person joins."""
        return str(self.request("POST", "invitations", {"name": name, "role": role})["link"])

    def invitations(self) -> list[Json]:
        """Those that can still be used."""
        return list(self._connection.pages(f"{self._path}/invitations", page_size=1000))

    def withdraw_invitation(self, name: str) -> None:
        """Every one with this name."""
        found = self.invitations()
        _id_of(name, found, "invitation")
        for invitation in found:
            if invitation["name"] == name:
                self.request("DELETE", f"invitations/{invitation['id']}")

    def hours(self, month: str | None = None) -> pl.DataFrame:
        """A row for each person and date of a month such as "2026-03", or of this month."""
        texts, numbers = ("username", "name", "date"), ("hours", "tasks", "practice", "timeline")
        schema = {name: pl.String if name in texts else pl.Float64 for name in (*texts, *numbers)}
        days = pl.DataFrame(self.request("GET", "hours", month=month)["days"], schema=schema)
        return days.with_columns(pl.col("date").str.to_date("%Y-%m-%d"))

    def movies(self) -> list[Json]:
        return list(self._connection.pages(f"{self._path}/movies", page_size=1000))

    def add_videos(self, *paths: PathLike | Iterable[PathLike], **placement: str) -> list[Json]:
        """Uploads files or folders, and returns the new movies. One that the project has is passed over.

        `placement` may give their split, group, and a window such as "15:00-30:00".
        """
        added = []
        for video in [video for path in uploads.existing(paths) for video in uploads.videos_in(path)]:
            sent = {"upload": uploads.upload(self._connection, self._path, video, placement)}
            try:
                added.append(
                    self._connection.json("POST", f"{self._path}/movies", repeatable=True, json=sent)
                )
            except TercetError as error:
                if error.status != requests.codes.conflict:
                    raise
                logger.warning("%s", error)
        return added

    def change_movie(self, movie: str, /, **changes: Any) -> Json:
        """Its name, split or group; columns={"treatment": "saline"}; first, paused, or given_to=["ada"]."""
        return dict(self.request("PATCH", f"movies/{_id_of(movie, self.movies(), 'movie')}", changes))

    def delete_movie(self, movie: str, sure: bool = False) -> None:
        self.request("DELETE", f"movies/{_id_of(movie, self.movies(), 'movie')}", sure=sure)

    def set_splits(self, movies: Mapping[str, str] | None = None, seed: int | None = None) -> dict[str, str]:
        """By movie, or 55:15:30 by a seed. Returns every movie's split."""
        asked = {"movies": movies and dict(movies), "seed": seed}
        return dict(
            self.request("PUT", "splits", {k: v for k, v in asked.items() if v is not None})["movies"]
        )

    def import_files(
        self,
        *paths: PathLike | Iterable[PathLike],
        proposals: bool = False,
        preview: bool = False,
        **choices: Any,
    ) -> Json:
        """Imports ground truth, or a model's output as `proposals`, and returns the report once it is in.

        With `preview` it changes nothing. `choices` are split, movie, replace and corrections.
        """
        fields = {key: dumps(value) if key == "corrections" else value for key, value in choices.items()}
        files = [("files", (path.name, path.read_bytes())) for path in uploads.existing(paths)]
        if not files:  # as from a pattern that matched nothing
            raise ValueError("There are no files to import.")
        sent = {"data": {"proposals": proposals, **fields}, "files": files}
        route = f"imports/{self._connection.json('POST', f'{self._path}/imports', **sent)['id']}"
        state = self._after(route, "previewing")
        if state["state"] == "previewed" and not preview:
            self.request("POST", f"{route}/confirm")
            state = self._after(route, "importing")
        if state["state"] != "imported":
            self.request("DELETE", route)
        if state["state"] == "failed":
            raise TercetError(state["error"])
        for note in state["report"].get("notes", ()):
            logger.warning("%s", note)
        return dict(state["report"])

    def push_detections(self, name: str, detections: PathLike | pl.DataFrame, **choices: Any) -> Json:
        """Shows an outside model in the timeline and the assistant's checks, in place of any of that name.

        `choices` are threshold, movie, corrections, and add=True, which keeps the model's other movies.
        """
        if isinstance(detections, pl.DataFrame):
            file = "detections.csv", detections.write_csv().encode()
        elif (path := Path(detections).expanduser()).suffix.lower() == ".parquet":
            file = f"{path.stem}.csv", pl.read_parquet(path).write_csv().encode()
        else:
            file = path.name, path.read_bytes()
        fields = {key: dumps(value) if key == "corrections" else value for key, value in choices.items()}
        sent: Json = {"data": {"name": name, **fields}, "files": {"file": file}}
        route = f"pushes/{self._connection.json('POST', f'{self._path}/pushes', **sent)['id']}"
        state = self._after(route, "reading")
        if state["state"] == "failed":
            self.request("DELETE", route)
            raise TercetError(state["error"] or "The push was cancelled.")
        for note in state["notes"]:
            logger.warning("%s", note)
        return state

    def pushed_models(self) -> list[Json]:
        pushes = self._connection.pages(f"{self._path}/pushes", page_size=1000)
        return [push for push in pushes if push["state"] == "finished"]

    def delete_pushed_model(self, name: str) -> None:
        self.request("DELETE", f"pushes/{_id_of(name, self.pushed_models(), 'pushed model')}")

    def wait(self, timeout: float | None = None) -> None:
        """Until the workers have nothing left to do for this project. Raises if a movie's job has failed."""
        with tqdm(bar_format="{desc} [{elapsed}]", disable=None, leave=False) as bar:

            def ask() -> Json:
                work: Json = self.request("GET", "work")
                doing = "".join(f" {job['title']}." for job in work["running"][:1])
                bar.set_description_str(f"Jobs left: {work['left']}.{doing}")
                return work

            failed = until(ask, lambda work: not work["left"], timeout)["failed"]
        if failed:
            raise TercetError(
                "\n".join(f"{job['title']}. {job['error'] or 'It was cancelled.'}" for job in failed)
            )

    def table(self, release: str | None = None, split: str | None = None) -> pl.DataFrame:
        """A row for each label of an individual on a keyframe."""
        return self._frame("table", release, split)

    def bouts(self, release: str | None = None, split: str | None = None) -> pl.DataFrame:
        return self._frame("bouts", release, split)

    def budget(self, release: str | None = None, split: str | None = None) -> pl.DataFrame:
        return self._frame("budget", release, split)

    def ground_truth(self, **filters: Any) -> Iterator[Json]:
        """Each settled person on a keyframe. For many, `table` is far quicker."""
        return self._connection.pages(f"{self._path}/ground-truth", page_size=10_000, **filters)

    def freeze(self, name: str, **choices: Any) -> Json:
        """Makes a release, and returns its figures once it is frozen."""
        self.request("POST", "releases", {"name": name, **choices})
        state = self._after(f"releases/{quote(name, safe='')}", "freezing")
        if state["state"] == "failed":
            raise TercetError(state["error"])
        return state

    def export(self, path: PathLike, format: str = "ava", **choices: Any) -> Path:
        """Downloads a .zip, .csv or .parquet file. `choices` are such as release="v1" and split="val"."""
        target = Path(path).expanduser()
        if target.suffix.lower() not in (".zip", ".csv", ".parquet"):
            raise ValueError(f"{target.name} must end in .zip, .csv or .parquet.")
        with TemporaryDirectory(dir=target.parent, prefix=".") as folder:  # so that half a file never appears
            draft = Path(folder, target.name)
            with (
                self._export(format + target.suffix.lower(), choices, stream=True) as reply,
                draft.open("wb") as file,
            ):
                file.writelines(reply.iter_content(2**20))
            return draft.replace(target)

    def assistant(self, **changes: Any) -> Json:
        """How well the model does. on=True or target=0.95 first changes that."""
        return dict(
            self.request("PUT", "assistant", changes) if changes else self.request("GET", "assistant")
        )

    def accept_the_rest(self, labels: Iterable[str] | None = None, teaching: bool = False) -> Json:
        """Has the model's labels stored, for all labels or for these. `teaching` goes on with the others."""
        known = self.labels()
        ids = None if labels is None else [_id_of(label, known, "label") for label in labels]
        return dict(self.request("PUT", "assistant/acceptance", {"labels": ids, "teaching": teaching}))

    def _frame(self, name: str, release: str | None, split: str | None) -> pl.DataFrame:
        reply = self._export(f"{name}.parquet", {"release": release, "split": split})
        return pl.read_parquet(io.BytesIO(reply.content))

    def _export(self, file_name: str, query: Json, stream: bool = False) -> requests.Response:
        address = f"{self._path}/exports/{quote(file_name, safe='')}"
        try:
            reply = self._connection.send("GET", address, params=query, stream=stream)
        except TercetError as error:
            if error.status != requests.codes.bad_request or "recount" not in str(error):
                raise
            until(lambda: self.request("GET", "work"), lambda work: not work["left"] or self._recounted())
            reply = self._connection.send("GET", address, params=query, stream=stream)
        logger.info("%s", reply.headers.get("Tercet-Contents", ""))
        return reply

    def _recounted(self) -> bool:
        return not self.request("GET", "exports")["recounting"]

    def _after(self, route: str, working: str) -> Json:
        return dict(until(lambda: self.request("GET", route), lambda found: found["state"] != working))


def _id_of(name: str, rows: Iterable[Json], kind: str, key: str = "name") -> int:
    for row in rows:
        if row[key] == name:
            return int(row["id"])
    raise TercetError(f"The project has no {kind} called “{name}”.")
