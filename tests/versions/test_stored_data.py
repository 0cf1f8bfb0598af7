"""Data folders that earlier versions made must open, whole, in this one."""

import json
import os
import re
import subprocess
import sys
import tarfile
from pathlib import Path

import pytest

from projects.vocabulary import ava_labels

HERE = Path(__file__).parent


def as_it_was(now, then):
    """`now` without the tables and fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {name: as_it_was(now[name], then[name]) for name in then.keys() & now.keys()}
    if isinstance(then, list) and isinstance(now, list) and len(now) == len(then):
        return list(map(as_it_was, now, then))
    return now


def as_migrated(survey):
    """With the fields that have since got another name or type, and AVA's definitions."""
    for row in survey["rows"]["movies.Movie"]:
        row["has_suggestions"], row["suggestions_from"] = row.pop("hinted"), row.pop("hints_from")
    for row in survey["rows"]["annotation.Round"]:
        row["extra_candidates"], row["suggestions"] = row.pop("suggested"), row.pop("hints")
        for users in ("finished", "proposers"):
            row[users] = [int(user) for user in re.findall(r"\d+", row[users])]
    definitions = {label.name: label.definition for label in ava_labels()}
    for row in survey["rows"]["projects.Label"]:
        row["definition"] = row["definition"] or definitions.get(row["name"], "")
    return survey


@pytest.mark.parametrize("version", ["0.1.0"])
def test_a_data_folder_of_an_earlier_version_holds_all_that_it_did(version, own_site):
    folder = Path(own_site["TERCET_DATA"])
    with tarfile.open(HERE / f"{version}.tar.xz") as archive:
        archive.extraction_filter = getattr(tarfile, "data_filter", None)  # new in Python 3.11.4
        archive.extractall(folder)
    then = as_migrated(json.loads((folder / "survey.json").read_text(encoding="utf-8")))

    command = [sys.executable, "-m", "tests.versions.survey"]
    now = json.loads(subprocess.check_output(command, env=os.environ | own_site, cwd=HERE.parents[1]))

    assert as_it_was(now, then) == then
    assert now["password"] and set(now["statuses"]) == {200}
    assert all(now["rows"][model] for model in ("annotation.Answer", "consensus.Truth", "evaluation.Score"))
